import type { BaseStore } from "../../core/store.js";
import type { PagedBytes } from "../memory/paged-bytes.js";

/** A session's state that lies in an engine's process, and so outside its image. */
export interface LiveState {
  /** Gives an image whose pieces hold the state as it is now. No call of the session may be running. */
  capture(): Promise<Image>;
  /** Frees the process. */
  release(): void;
}

/** A REPL session between calls. Its pieces never change. Each engine adds fields of its own. */
export interface Image {
  /** The hashes of what it needs and shares with other images. A durable store keeps each of those once. */
  readonly dependencies: readonly string[];
  /** All of its large parts. A store is sent only those that the image before it lacked. */
  pieces(): readonly PagedBytes[];
  /** Where this is present, the pieces are only those of the last `capture`. */
  readonly live?: LiveState | undefined;
}

/** How an engine's images are stored. A piece is named by its place among the stored ones. */
export interface ImageCodec<Own extends Image = Image> {
  /** What must be the same for an image to be loaded. Each key names the loss when it is not. */
  readonly compatibility: Partial<Record<Loss, string | number>>;
  /** All of the image but its pieces, as JSON. */
  describe(image: Own, placeOf: (piece: PagedBytes) => number): object;
  /** The description is untrusted. Throws when it is damaged, or does not fit in the limits. */
  restore(description: object, pieceAt: (place: number) => PagedBytes): Own;
  keepDependencies(hashes: readonly string[], store: BaseStore): Promise<void>;
}

const REASONS = {
  evicted: "the sandbox holds only its most recently used sessions",
  pyodide: "the version of Pyodide changed",
  quickjs: "the version of QuickJS changed",
  protocol: "they were saved by an incompatible version of the sandbox",
  grants: "the sandbox's grants changed",
  base: "the build of the sandbox that they were saved on is missing or damaged",
  damaged: "their saved image is damaged, or does not fit in the memory limit",
  interpreter: "their interpreter ended before they could be saved",
  unsaved: "their turn ended before they were saved",
  rewound: "the conversation was rewound further back than they are kept",
  files: "a file that the code had open has been changed or removed, or locked by another session",
  diverged: "replaying the code did not bring them back exactly",
} as const;

export type Loss = keyof typeof REASONS;

export const LOSSES = Object.keys(REASONS) as readonly Loss[];

/** Why variables were lost, as the end of a sentence about them. */
export function reasonFor(loss: Loss): string {
  return REASONS[loss];
}

/** What a session is told in its next result. */
export function lossNotice(loss: Loss): string {
  return loss === "unsaved"
    ? `The latest calls' variables were lost, because ${REASONS[loss]}. Variables and /tmp are as they were before those calls.`
    : `This session's earlier variables were lost, because ${REASONS[loss]}.`;
}
