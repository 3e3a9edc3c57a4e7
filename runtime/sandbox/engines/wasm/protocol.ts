// The messages between the parent and a worker. A frame is two lengths, a JSON message, and raw bytes.

import type { CapturedOutput } from "../../engine.js";
import type { FileReply } from "../../files/requests.js";

/** The worker's end of the pipe. */
export const PIPE_FD = 3;

/** The most that a journal may hold before compression, over all of its parts. */
export const MAX_JOURNAL_BYTES: number = 64 * 2 ** 20;

/** Its bytes are the parts of its journal, and then the layers of the session's image, unless the worker holds that. */
export interface CallMessage {
  /** JSON for the guest. */
  readonly request: string;
  /** `expectedBytes` is a guess at the memory that the layers need. */
  readonly start: "base" | "resident" | { readonly layerSizes: readonly number[]; readonly expectedBytes: number };
  /** Whether to send back what the call changed, and keep the session resident. */
  readonly save: boolean;
  /** A layer is ended, and another begun, once it has this many bytes before compression. */
  readonly layerBytes: number;
  readonly clock: boolean;
  /** Where the monotonic clock stands: it belongs to the session, which may move between workers. */
  readonly monotonicMs: number;
  readonly memoryBytes: number;
  readonly outputBytes: number;
  /** Present when the call may pause: the size of each part that its earlier pauses have left, to replay first. */
  readonly journal?: readonly number[] | undefined;
}

/** The answer to a file request. That to an exchange is `"pause"`, or else `null` with the answer as its bytes. */
export type ReplyMessage = FileReply | "pause" | null;

export type Ending = "success" | "exception" | "paused" | "memory" | "crash";

/** `heldBytes` is the most memory that the worker has held for sessions, which it may not have given back. */
export type WorkerMessage =
  | { readonly kind: "ready" }
  /** An image has been loaded and any journal replayed, and the code's own time begins. */
  | { readonly kind: "loaded"; readonly heldBytes: number }
  /** The running call has taken much more memory. This needs no answer. */
  | { readonly kind: "grew"; readonly heldBytes: number }
  | { readonly kind: "file"; readonly operation: string; readonly args: readonly unknown[] }
  /** The code still has open one of the files that it was shown. This needs no answer. */
  | { readonly kind: "kept"; readonly args: readonly [index: number, flags: number, position: number] }
  /** Its bytes are a write within the room that the last one gave. This needs no answer. */
  | { readonly kind: "wrote" }
  /** Its bytes are an exchange, as JSON. With a full journal, the call cannot pause. */
  | { readonly kind: "function"; readonly journalIsFull?: boolean | undefined }
  /** Its bytes are the output value, as JSON; or, after a pause, the journal's new part. */
  | {
      readonly kind: "result";
      readonly ending: Ending;
      readonly detail: string;
      readonly captured: CapturedOutput;
      readonly heldBytes: number;
    }
  /** Its bytes are a layer. */
  | ({ readonly kind: "layer"; readonly heldBytes: number } & LayerFacts);

export interface LayerFacts {
  /** How many of the image's first layers stay. The layers of this save replace the rest. */
  readonly keptLayers: number;
  /** Whether another layer of this save follows. */
  readonly more: boolean;
  /** The memory that the image needs. */
  readonly memoryBytes: number;
}

/** Describes the saved heap that every session starts from. */
export interface BaseManifest {
  /** The address of the guest's function that runs a call. */
  readonly entry: number;
  readonly heapEnd: number;
  /** Which chunks of memory the base's file holds, in order. The rest are zero. */
  readonly chunks: readonly number[];
}
