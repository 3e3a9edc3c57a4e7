import type { Failure } from "../../failure.js";

/** The protocol's one way to tell of a failure, in a stream or as a body. */
export function runError({ message, status }: Failure): object {
  return { type: "RUN_ERROR", message, code: String(status) };
}
