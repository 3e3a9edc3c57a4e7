import { PRIMITIVES, type Type } from "../ir.js";

const MAX_NESTING = 32;
const TOKEN = /[\p{L}_][\p{L}\p{M}\p{N}_-]*|\S/gu;

/** Each of these characters belongs to another language's type syntax, and its hint says what to write in a spec. */
const HINTS: ReadonlyMap<string, string> = new Map([
  ["[", "; write list<T> for a list"],
  ["?", "; put the ? after the name, or write T | null"],
  [",", "; a map's keys are always strings, so write map<T>"],
]);

export class TypeSyntaxError extends Error {}

/** Reads a type string: `union := term ("|" term)*` and `term := name | ("list" | "map") "<" union ">"`. */
export function parseType(text: string): Type {
  const tokens: readonly string[] = text.match(TOKEN) ?? [];
  let next = 0;

  function fail(expected: string): never {
    const found = tokens[next];
    if (found === undefined) throw new TypeSyntaxError(`expected ${expected}, but the type ends`);
    throw new TypeSyntaxError(`expected ${expected}, but found ${JSON.stringify(found)}${HINTS.get(found) ?? ""}`);
  }

  function take(token: string): boolean {
    if (tokens[next] !== token) return false;
    next++;
    return true;
  }

  function union(depth: number): Type {
    if (depth > MAX_NESTING) throw new TypeSyntaxError(`the type nests deeper than the limit of ${MAX_NESTING} levels`);
    const first = term(depth);
    const members = [first];
    while (take("|")) members.push(term(depth));
    return members.length === 1 ? first : { kind: "union", members };
  }

  function term(depth: number): Type {
    const name = tokens[next];
    if (name === undefined || !/^[\p{L}_]/u.test(name)) fail("a type's name");
    next++;
    if (name !== "list" && name !== "map") {
      const kind = PRIMITIVES.find((primitive) => primitive === name);
      return kind ? { kind } : { kind: "named", name };
    }
    if (!take("<")) fail(`"<", as in ${name}<string>`);
    const inner = union(depth + 1);
    if (!take(">")) fail('">"');
    return name === "list" ? { kind: "list", item: inner } : { kind: "map", value: inner };
  }

  const type = union(0);
  if (next < tokens.length) fail('"|" or the end');
  return type;
}
