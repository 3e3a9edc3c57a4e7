import type { FileState } from "../files/file-system.js";

/** A REPL session between calls. It never changes, so a rollback is only a matter of keeping it. */
export interface Image {
  /** The hashes of the parts of the base that it was made on. */
  readonly bases: readonly string[];
  /** How its memory differs from the base. Only a worker looks inside them. */
  readonly layers: readonly Uint8Array[];
  readonly files: FileState;
  /** When the session's monotonic clock stood at zero. */
  readonly startedAtMs: number;
}

const ALL_LOST = "This session's earlier variables were lost, because";

/** What a session is told in its next result. */
export const LOSS_NOTICES = {
  evicted: `${ALL_LOST} the sandbox holds only its most recently used sessions.`,
  pyodide: `${ALL_LOST} the version of Pyodide changed.`,
  protocol: `${ALL_LOST} they were saved by an incompatible version of the sandbox.`,
  grants: `${ALL_LOST} the sandbox's grants changed.`,
  base: `${ALL_LOST} the build of the sandbox that they were saved on is missing or damaged.`,
  damaged: `${ALL_LOST} their saved image is damaged, or does not fit in the memory limit.`,
  unsaved:
    "The latest calls' variables were lost, because their turn ended before they were saved. " +
    "Variables and /tmp are as they were before those calls.",
} as const;

export type Loss = keyof typeof LOSS_NOTICES;
