import { ERRNO, errnoOf } from "../../../files/errno.js";
import type { FileOperation, FileOperations } from "../../../files/requests.js";
import type { Host, ImportTable } from "./host.js";

export type AskFiles = <Operation extends Exclude<FileOperation, "read" | "write">>(
  operation: Operation,
  ...args: Parameters<FileOperations[Operation]>
) => ReturnType<FileOperations[Operation]>;

class Refusal {
  readonly errno: number;

  constructor(errno: number) {
    this.errno = errno;
  }
}

/** Throws when a reply is an error number, for `reportingErrors` to catch. */
export function succeeded<Reply>(reply: Reply): Reply {
  if (typeof reply === "number" && reply < 0) throw new Refusal(-reply);
  return reply;
}

/** Repeats a request for as long as the parent answers that it is not ready, as when it measures a large folder. */
export function whenReady<Reply>(request: () => Reply): Reply {
  for (;;) {
    const reply = request();
    if (reply !== -ERRNO.EAGAIN) return reply;
  }
}

export function askFilesOf(host: Host): AskFiles {
  return (operation, ...args) => succeeded(whenReady(() => JSON.parse(host.file(operation, JSON.stringify(args)))));
}

/** Turns failures into return values: negative for Linux's calls, and positive for WASI's. */
export function reportingErrors(sign: 1 | -1, calls: ImportTable): ImportTable {
  const wrap =
    (call: ImportTable[string]) =>
    (...args: never[]): unknown => {
      try {
        return call(...args);
      } catch (error) {
        const errno = error instanceof Refusal ? error.errno : errnoOf(error);
        if (errno === undefined) throw error;
        return sign * errno;
      }
    };
  return Object.fromEntries(Object.entries(calls).map(([name, call]) => [name, wrap(call)]));
}

export function failing(code: keyof typeof ERRNO): () => number {
  return () => -ERRNO[code];
}
