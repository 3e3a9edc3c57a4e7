import type { Artifacts, ArtifactVersion, SavedVersion } from "../../core/artifacts.js";
import { isMedia, type Part } from "../../core/content.js";
import { AdkError, refusal, refusing } from "../../core/error.js";
import type { EventActions } from "../../core/event.js";
import type { ArtifactStore, SessionKey } from "../../core/store.js";
import { setOwn } from "../../values/json.js";
import { fitsInUrl, URL_NAME_RULE } from "../../values/names.js";
import { checkPart } from "../check-parts.js";
import { savedAs } from "./saved-versions.js";

/** One call's or one agent's access to the artifacts. It remembers what it saved and deleted, for the event. */
export class ArtifactView implements Artifacts {
  readonly #store: ArtifactStore;
  readonly #key: SessionKey;
  #saved: SavedVersion[] | undefined;
  #deleted: string[] | undefined;

  constructor(store: ArtifactStore, key: SessionKey) {
    this.#store = store;
    this.#key = key;
  }

  async save(name: string, artifact: Part | string): Promise<number> {
    const part = refusing(() => checkArtifact(name, artifact));
    if (!fitsInUrl(name) && (await this.versions(name)).length === 0)
      throw refusal(new AdkError("artifact", `a new artifact's name must be ${URL_NAME_RULE}`));
    const version = await this.#store.save(this.#key, name, part);
    const stamp = await this.#store.stampOf?.(this.#key, name, version);
    this.#saved ??= [];
    this.#saved.push({ name, version, stamp });
    return version;
  }

  load(name: string, version?: number): Promise<Part | undefined> {
    return this.#store.load(this.#key, name, version);
  }

  list(): Promise<string[]> {
    return this.#store.list(this.#key);
  }

  latest(): Promise<ArtifactVersion[]> {
    return this.#store.latest(this.#key);
  }

  versions(name: string): Promise<number[]> {
    return this.#store.versions(this.#key, name);
  }

  async delete(name: string): Promise<void> {
    const existed = (await this.versions(name)).length > 0;
    await this.#store.delete(this.#key, name);
    if (existed) this.#deleted = [...(this.#deleted ?? []), name];
  }

  get isDirty(): boolean {
    return this.#saved !== undefined || this.#deleted !== undefined;
  }

  flushInto(actions: EventActions): void {
    for (const { name, version, stamp } of this.#saved ?? []) {
      const other = savedAs(actions, name);
      if (other) {
        actions.otherVersions ??= [];
        actions.otherVersions.push(other);
      }
      setOwn(actions.artifactDelta, name, version);
      if (stamp === undefined) continue;
      actions.artifactStamps ??= {};
      setOwn(actions.artifactStamps, name, stamp);
    }
    if (this.#deleted) actions.deletedArtifacts = [...(actions.deletedArtifacts ?? []), ...this.#deleted];
    this.#saved = this.#deleted = undefined;
  }
}

function checkArtifact(name: string, artifact: Part | string): Part {
  if (name === "" || name === "user:") throw new AdkError("artifact", "an artifact needs a name");
  const part = checkPart(typeof artifact === "string" ? { text: artifact } : artifact, "artifact");
  if (part.text === undefined && !isMedia(part)) throw new AdkError("artifact", "an artifact is text, data or a file");
  return part;
}
