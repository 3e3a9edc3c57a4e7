import { readdirSync, readFileSync } from "node:fs";
import type { PythonToolOptions } from "adk-gen";
import { sandboxWith } from "../sandbox/harness.js";

export const NATIVE = { engine: "native", clock: true } as const;

/** Defines `attempt(f)`, which gives "done", or the name of the error number with which `f` fails. */
export const ATTEMPT = `
import errno, os
def attempt(action):
    try:
        action()
        return "done"
    except OSError as error:
        return errno.errorcode[error.errno]
`;

export function nativeWith(options: Partial<PythonToolOptions> = {}) {
  return sandboxWith({ ...NATIVE, ...options });
}

/** The host's processes that have this word in their command line. */
export function processesWith(word: string): string[] {
  const commandOf = (pid: string): string => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8");
    } catch {
      return "";
    }
  };
  return readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && commandOf(pid).includes(word));
}
