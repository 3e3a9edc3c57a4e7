// Says what exists, when the code has named something that does not.

import { natives, parse, stringify } from "./natives.js";

export const MAX_LISTED = 20;
/** The language looks for these on any object. */
const PROBED: readonly unknown[] = ["then", "toJSON"];

let lastMiss: { readonly name: string; readonly owner: object; readonly key: string } | undefined;

/**
 * QuickJS says only "not a function", so the object notes each member that it lacks. Reading one still gives
 * `undefined`, since code may test for it.
 */
export function noteMisses(name: string, owner: object): void {
  const notes: ProxyHandler<object> = {
    get(inherited, key, receiver) {
      if (typeof key === "string" && !(key in inherited) && !PROBED.includes(key)) lastMiss = { name, owner, key };
      return Reflect.get(inherited, key, receiver);
    },
  };
  Object.setPrototypeOf(owner, new Proxy({}, notes));
}

export function forgetMiss(): void {
  lastMiss = undefined;
}

export function missingMemberHint(): string {
  if (!lastMiss) return "";
  const { name, owner, key } = lastMiss;
  const members = Object.keys(owner);
  const listed = members.slice(0, 2 * MAX_LISTED);
  const more = members.length > listed.length ? `, and ${members.length - listed.length} more` : "";
  return `${name} has no member '${key}'. ${suggestion(key, members)}It has: ${listed.join(", ")}${more}.\n`;
}

/** A question and a space, or nothing when no path is near. */
export function suggestion(name: string, paths: readonly string[]): string {
  const nearest: string[] = parse(natives.nearest(name, stringify(paths)));
  return nearest.length > 0 ? `Did you mean ${nearest.join(" or ")}? ` : "";
}
