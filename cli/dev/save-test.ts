import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Session } from "../../runtime/core/context.js";
import { isOnlyRunNote } from "../../runtime/core/event.js";
import type { JsonObject } from "../../runtime/core/json.js";
import { scopeOf } from "../../runtime/core/state.js";
import { ArtifactView } from "../../runtime/session/artifact-view.js";
import { standingEvents } from "../../runtime/session/standing-events.js";
import { CommandError } from "../exit.js";
import { applyChanges } from "../output-files.js";
import { planCopies, writeCopies } from "../testing/attachment-copies.js";
import { withTest } from "../testing/recording.js";
import type { SavedTest, SaveTestRequest } from "./api.js";
import type { Workbench } from "./workbench.js";

/** The `user:` and `app:` keys that the conversation found there, and did not write. */
function inheritedState({ state, events }: Session<unknown>): JsonObject {
  const written = new Set(events.flatMap(({ actions }) => Object.keys(actions.stateDelta)));
  const entries = Object.entries(state.all() as JsonObject);
  return Object.fromEntries(entries.filter(([key]) => scopeOf(key) !== "session" && !written.has(key)));
}

export async function saveTest(
  { runners, status }: Workbench,
  { appName, name, ...address }: SaveTestRequest,
): Promise<SavedTest> {
  const file = status.apps.find((app) => app.name === appName)?.file;
  const runner = runners.find((one) => one.appName === appName);
  const session = await runner?.sessions.get(address);
  if (file === undefined || !runner || !session) throw new CommandError("there is no such session");
  if (status.diagnostics.some((one) => one.file === file && one.severity === "error"))
    throw new CommandError(`mend the errors in ${file} first`);
  const artifacts = new ArtifactView(runner.store.artifacts, { appName, ...address });
  const events = standingEvents(session.events).filter((event) => !isOnlyRunNote(event));
  const copies = await planCopies(file, name, events, artifacts);
  const before = readFileSync(file, "utf8");
  const after = withTest(before, name, events, inheritedState({ ...session, events }), copies);
  // The copies come first, since the change to the spec starts a build that looks for them.
  writeCopies(file, copies.values());
  applyChanges([{ kind: "changed", path: file, before, after }], resolve("."));
  const attachments = Array.from(copies.values(), (copy) => join(dirname(file), copy.file));
  return attachments.length > 0 ? { file, attachments } : { file };
}
