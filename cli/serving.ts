import { messageOf } from "../runtime/core/error.js";
import { CommandError, EXIT } from "./exit.js";
import { notice } from "./terminal/text.js";

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new CommandError("--port takes a number from 0 to 65535", EXIT.usage);
  return Number(text);
}

export function logFailure(error: unknown, id: string): void {
  const unexpected = error instanceof Error && error.name !== "AdkError";
  notice(`error ${id}: ${unexpected ? error.stack : messageOf(error)}`);
}
