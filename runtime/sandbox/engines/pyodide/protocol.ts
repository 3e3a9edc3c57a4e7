// The messages between the parent and a worker. A frame is two lengths, a JSON message, and raw bytes.

import type { CapturedOutput } from "../../engine.js";
import type { FileReply } from "../../files/requests.js";

/**
 * A stored image runs on the base that it was made on, under a later build's worker. Raise this whenever that would go
 * wrong: with a change to the requests and answers that `_sandbox` knows, to what the realm's imports do to memory, to
 * where a package set's libraries are linked, or to the format of a base, a layer or a stored image.
 */
export const GUEST_PROTOCOL = 1;

/** The worker's end of the pipe. */
export const PIPE_FD = 3;

/** Its bytes are the layers of the session's image, unless the worker already holds that image. */
export interface CallMessage {
  /** JSON for the Python side of the sandbox. */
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
}

/** The answer to a file request; or, as bytes, to a host function's call. */
export type ReplyMessage = FileReply | null;

export type Ending = "success" | "exception" | "memory" | "crash";

/** `heldBytes` is the most memory that the worker has held for sessions, which it may not have given back. */
export type WorkerMessage =
  | { readonly kind: "ready" }
  /** An image has been loaded, and the code's own time begins. */
  | { readonly kind: "loaded"; readonly heldBytes: number }
  /** The running call has taken much more memory. This needs no answer. */
  | { readonly kind: "grew"; readonly heldBytes: number }
  | { readonly kind: "file"; readonly operation: string; readonly args: readonly unknown[] }
  /** Its bytes are the call, as JSON. */
  | { readonly kind: "function" }
  /** Its bytes are the output value, as JSON. */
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
  /** Whether the layers of this save replace those of the image. Otherwise they add to them. */
  readonly whole: boolean;
  /** Whether another layer of this save follows. */
  readonly more: boolean;
  /** The memory that the image needs. */
  readonly memoryBytes: number;
}

/** Describes the saved heap that every session starts from. */
export interface BaseManifest {
  /** The address of the Python function that runs a call. */
  readonly entry: number;
  /** The address of the Python function that imports a package set. */
  readonly preloadEntry: number;
  readonly heapEnd: number;
  /** Which chunks of memory the base's file holds, in order. The rest are zero. */
  readonly chunks: readonly number[];
}
