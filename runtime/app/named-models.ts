import { parseModelReference } from "../models/reference.js";
import type { NamedModelDeclaration } from "./declaration.js";

/**
 * Every model that an agent on `reference` may ask, in that order, by its reference: `provider/name`, or a name that
 * `lookUp` knows. One that stands for no model is left out.
 */
export function modelChain(
  reference: string,
  lookUp: (name: string) => NamedModelDeclaration | undefined,
  chain = new Map<string, NamedModelDeclaration>(),
): Map<string, NamedModelDeclaration> {
  const declared: NamedModelDeclaration | undefined = lookUp(reference) ?? parseModelReference(reference);
  if (!declared || chain.has(reference)) return chain;
  chain.set(reference, declared);
  for (const next of declared.fallback ?? []) modelChain(next, lookUp, chain);
  return chain;
}

/** Each name by which a spec knows a model: the keys of its `models`, and each `provider/name` that it uses. */
export function modelNamesOf(
  models: Iterable<readonly [string, NamedModelDeclaration]>,
  agents: Iterable<{ readonly kind: string; readonly model?: string }>,
): string[] {
  const declared = [...models].flatMap(([name, { fallback = [] }]) => [name, ...fallback]);
  return [...new Set([...declared, ...[...agents].flatMap(({ model }) => model ?? [])])].sort();
}
