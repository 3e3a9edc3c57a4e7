import { AT_CWD } from "../../../../files/requests.js";
import { natives, send } from "../natives.js";
import { ask, writeAll } from "./system-calls.js";

export class Exit extends Error {
  readonly code: number;

  constructor(code: number) {
    super(`The code called process.exit(${code}).`);
    this.code = code;
  }
}

function stream(fd: 1 | 2): { write(data: unknown): boolean } {
  return {
    write(data) {
      if (data instanceof Uint8Array) writeAll(fd, data);
      else send(fd, String(data));
      return true;
    },
  };
}

export const guestProcess = {
  env: {} as Readonly<Record<string, string>>,
  argv: [],
  stdout: stream(1),
  stderr: stream(2),
  cwd: (): string => ask("workingFolder"),
  chdir: (path: string): void => void ask("changeFolder", AT_CWD, path),
  exit: (code?: unknown): never => natives.unwind(new Exit(Number(code ?? 0))),
  nextTick: (callback: (...args: unknown[]) => void, ...args: unknown[]) => queueMicrotask(() => callback(...args)),
};
