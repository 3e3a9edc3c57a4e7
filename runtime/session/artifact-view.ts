import type { Artifacts } from "../core/artifacts.js";
import { isMedia, type Part } from "../core/content.js";
import { AdkError, refusing } from "../core/error.js";
import type { ArtifactStore, SessionKey } from "../core/store.js";
import { setOwn } from "../values/json.js";
import { fitsInUrl, URL_NAME_RULE } from "../values/names.js";
import { checkPart } from "./check-parts.js";

/** One call's or one agent's access to the artifacts. It remembers what it saved, for the event's delta. */
export class ArtifactView implements Artifacts {
  readonly #store: ArtifactStore;
  readonly #key: SessionKey;
  #saved: Map<string, number> | undefined;
  #closed = false;

  constructor(store: ArtifactStore, key: SessionKey) {
    this.#store = store;
    this.#key = key;
  }

  async save(name: string, artifact: Part | string): Promise<number> {
    this.#requireOpen(name);
    const part = refusing(() => checkArtifact(name, artifact));
    const version = await this.#store.save(this.#key, name, part);
    this.#saved ??= new Map();
    this.#saved.set(name, version);
    return version;
  }

  load(name: string, version?: number): Promise<Part | undefined> {
    return this.#store.load(this.#key, name, version);
  }

  list(): Promise<string[]> {
    return this.#store.list(this.#key);
  }

  versions(name: string): Promise<number[]> {
    return this.#store.versions(this.#key, name);
  }

  async delete(name: string): Promise<void> {
    this.#requireOpen(name);
    return this.#store.delete(this.#key, name);
  }

  get isDirty(): boolean {
    return this.#saved !== undefined;
  }

  flushInto({ artifactDelta }: { artifactDelta: Record<string, number> }): void {
    for (const [name, version] of this.#saved ?? []) setOwn(artifactDelta, name, version);
    this.#saved = undefined;
  }

  close(): void {
    this.#closed = true;
  }

  #requireOpen(name: string): void {
    if (this.#closed) throw new AdkError("artifact", `the artifact "${name}" was changed after its call had ended`);
  }
}

function checkArtifact(name: string, artifact: Part | string): Part {
  if (name === "" || name === "user:") throw new AdkError("artifact", "an artifact needs a name");
  if (!fitsInUrl(name)) throw new AdkError("artifact", `an artifact's name must be ${URL_NAME_RULE}`);
  const part = checkPart(typeof artifact === "string" ? { text: artifact } : artifact, "artifact");
  if (part.text === undefined && !isMedia(part)) throw new AdkError("artifact", "an artifact is text, data or a file");
  return part;
}
