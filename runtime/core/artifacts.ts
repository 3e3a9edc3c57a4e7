import type { Part } from "./content.js";

export interface ArtifactVersion {
  readonly name: string;
  readonly version: number;
  /** Tells it from an artifact that had the same name and version, and was deleted. */
  readonly stamp: string;
}

/** A version that an event has saved. An event that was imported, or stored by an older release, has no stamp. */
export interface SavedVersion {
  readonly name: string;
  readonly version: number;
  readonly stamp?: string | undefined;
}

/** Named, versioned files. A name that starts with `user:` is shared by all of that user's sessions. */
export interface Artifacts {
  /** Returns the new version, counted from 0. A string is saved as a text part. */
  save(name: string, artifact: Part | string): Promise<number>;
  /** The latest version by default. */
  load(name: string, version?: number): Promise<Part | undefined>;
  list(): Promise<string[]>;
  /** Each artifact's latest version, in the order of `list`. */
  latest(): Promise<ArtifactVersion[]>;
  versions(name: string): Promise<number[]>;
  delete(name: string): Promise<void>;
}
