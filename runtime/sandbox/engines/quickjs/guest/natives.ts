import { AT_CURSOR } from "../../../files/requests.js";
import type { Natives } from "../natives.js";

const PREFIX = "native ";

/** The boot has left them on the global object, where the code must not find them. */
function takeNatives(): Natives {
  const keys = Object.keys(globalThis).filter((key) => key.startsWith(PREFIX));
  const entries = keys.map((key) => [key.slice(PREFIX.length), Reflect.get(globalThis, key)]);
  for (const key of keys) Reflect.deleteProperty(globalThis, key);
  return Object.fromEntries(entries);
}

export const natives: Natives = takeNatives();

// They are bound now, so that code which patches `JSON` does not break its own session.
export const { parse, stringify } = JSON;

/** Writes to a stream or a channel. A lone surrogate becomes U+FFFD. */
export function send(fd: number, text: string): void {
  natives.write(fd, AT_CURSOR, (text as string & { toWellFormed(): string }).toWellFormed());
}

/** Adds a global in the way of the language's own, which the code may replace. */
export function defineGlobal(name: string, value: unknown): void {
  Reflect.defineProperty(globalThis, name, { value, writable: true, configurable: true });
}
