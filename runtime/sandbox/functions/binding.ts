import { AdkError } from "../../core/error.js";
import type { JsonObject } from "../../core/json.js";
import type { JsonSchema } from "../../core/json-schema.js";
import type { Language } from "../../core/tool.js";
import { setOwn } from "../../values/json.js";
import { objectRoot } from "../../values/schema/object-root.js";
import { positionalCount, pythonParameterNames } from "../python/names.js";
import type { GuestCall } from "./exchange.js";
import { type HostDeclaration, pathOf } from "./host-declaration.js";

/** The names of a function's parameters, as Python passes them. */
interface Signature {
  readonly byPosition: readonly string[];
  readonly byKeyword: ReadonlyMap<string, string>;
}

const signatures = new WeakMap<JsonSchema, Signature>();

/** Names a call's arguments as the function's stub says that its language would. `order` is that of an earlier stub. */
export function bindArguments(
  { parameters }: HostDeclaration,
  call: GuestCall,
  language: Language,
  order?: readonly string[],
): JsonObject {
  const [path, positional, named] = call;
  if (language === "javascript" && positional.length === 0) return named;
  const { byKeyword, ...signature } = signatureOf(parameters);
  const byPosition = order ?? signature.byPosition;
  const most = byPosition.length;
  if (positional.length > most)
    throw badArguments(`${path}() takes at most ${most} positional arguments, but ${positional.length} were given`);
  const bound: JsonObject = {};
  for (const [index, value] of positional.entries()) setOwn(bound, byPosition[index] as string, value);
  for (const [keyword, value] of Object.entries(named)) {
    const name = byKeyword.get(keyword) ?? keyword;
    if (Object.hasOwn(bound, name)) throw badArguments(`${path}() got multiple values for argument '${keyword}'`);
    setOwn(bound, name, value);
  }
  return bound;
}

/** The parameters that each function takes by position, by its path. */
export type ParameterOrders = Readonly<Record<string, readonly string[]>>;

export function parameterOrders(functions: readonly HostDeclaration[]): ParameterOrders {
  return Object.fromEntries(
    functions.map((declared) => [pathOf(declared), signatureOf(declared.parameters).byPosition]),
  );
}

function signatureOf(parameters: JsonSchema): Signature {
  const known = signatures.get(parameters);
  if (known) return known;
  const { properties = {}, required = [] } = objectRoot(parameters);
  const names = Object.keys(properties);
  const signature = {
    byPosition: names.slice(0, positionalCount(names, required)),
    byKeyword: new Map(Array.from(pythonParameterNames(names), ([name, keyword]) => [keyword, name])),
  };
  signatures.set(parameters, signature);
  return signature;
}

export function badArguments(problem: string): AdkError {
  return new AdkError("tool", problem, { code: "invalid_arguments" });
}
