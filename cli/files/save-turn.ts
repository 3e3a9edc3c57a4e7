import type { SessionKey, Store } from "../../runtime/core/store.js";
import { ArtifactView } from "../../runtime/session/artifacts/artifact-view.js";
import { standingEvents } from "../../runtime/session/standing-events.js";
import { artifactsMadeIn } from "./made-artifacts.js";
import type { SaveFolder } from "./save-folder.js";

/** Saves what a turn has made. That is read from the log, since a turn that paused may have begun in another process. */
export async function saveTurn(folder: SaveFolder, store: Store, key: SessionKey, invocationId: string): Promise<void> {
  const events = standingEvents((await store.readSession(key))?.events ?? []);
  const inTurn = artifactsMadeIn(events.filter((event) => event.invocationId === invocationId));
  await folder.save(inTurn.keys(), artifactsMadeIn(events), new ArtifactView(store.artifacts, key));
}
