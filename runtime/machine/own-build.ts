/** What tells one build of the package from another. */
export interface OwnBuild {
  readonly version: string;
  /** A hash of the version and the sandbox's files, which `STAMP_FILE` holds too. */
  readonly stamp: string;
}

export const STAMP_FILE = "dist/sandbox/stamp";

/** The package's build script writes this into the code, so that it goes wherever a bundler takes the code. */
declare const ADK_GEN_BUILD: OwnBuild | undefined;

/** It is `undefined` when the sources run as they are, as in this repository's tests. */
export const OWN_BUILD = typeof ADK_GEN_BUILD === "undefined" ? undefined : ADK_GEN_BUILD;
