import type { JsonSchema } from "../../core/json-schema.js";
import { refName } from "../../values/schema/refs.js";

type ChildrenOf = (schema: JsonSchema) => JsonSchema[];
type Links = Map<string, Set<string>>;

/** Whether a part of the definition of this name leads back to that definition. */
export type LeadsBack = (name: string | undefined, part: JsonSchema | undefined) => boolean;

/** Reads the definitions once, so that a document with a thousand types is not walked again for each field. */
export function cyclesThrough(definitions: JsonSchema["$defs"], childrenOf: ChildrenOf): LeadsBack {
  const [uses, users, cycles]: [Links, Links, Links] = [new Map(), new Map(), new Map()];
  for (const [user, definition] of Object.entries(definitions ?? {})) {
    uses.set(user, new Set(namesIn(definition, childrenOf)));
    for (const name of uses.get(user) ?? []) users.set(name, (users.get(name) ?? new Set()).add(user));
  }
  return (name, part) => {
    if (name === undefined || !part) return false;
    if (!cycles.has(name)) {
      const above = reachedFrom(name, users);
      const cycle = new Set([...reachedFrom(name, uses)].filter((other) => above.has(other)));
      for (const member of cycle) cycles.set(member, cycle);
    }
    return namesIn(part, childrenOf).some((next) => cycles.get(name)?.has(next));
  };
}

function reachedFrom(name: string, links: Links): Set<string> {
  const reached = new Set([name]);
  for (const current of reached) for (const next of links.get(current) ?? []) reached.add(next);
  return reached;
}

function namesIn(start: JsonSchema, childrenOf: ChildrenOf): string[] {
  const reached = new Set([start]);
  for (const schema of reached) for (const child of childrenOf(schema)) reached.add(child);
  return [...reached].flatMap(({ $ref }) => ($ref === undefined ? [] : [refName($ref)]));
}
