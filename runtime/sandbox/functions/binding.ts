import { AdkError } from "../../core/error.js";
import type { JsonObject } from "../../core/json.js";
import type { Language } from "../../core/tool.js";
import { setOwn } from "../../values/json.js";
import { positionalCount, pythonParameterNames } from "../python/names.js";
import type { GuestCall } from "./exchange.js";
import type { HostDeclaration } from "./host-declaration.js";

/** Names a call's arguments as the function's stub says that its language would. */
export function bindArguments({ parameters }: HostDeclaration, call: GuestCall, language: Language): JsonObject {
  const [path, positional, named] = call;
  if (language === "javascript" && positional.length === 0) return named;
  const names = Object.keys(parameters.properties ?? {});
  const most = positionalCount(names, parameters.required ?? []);
  if (positional.length > most)
    throw badArguments(`${path}() takes at most ${most} positional arguments, but ${positional.length} were given`);
  const bound: JsonObject = {};
  for (const [index, name] of names.slice(0, positional.length).entries()) setOwn(bound, name, positional[index]);
  const byKeyword = new Map(Array.from(pythonParameterNames(names), ([name, keyword]) => [keyword, name]));
  for (const [keyword, value] of Object.entries(named)) {
    const name = byKeyword.get(keyword) ?? keyword;
    if (Object.hasOwn(bound, name)) throw badArguments(`${path}() got multiple values for argument '${keyword}'`);
    setOwn(bound, name, value);
  }
  return bound;
}

export function badArguments(problem: string): AdkError {
  return new AdkError("tool", problem, { code: "invalid_arguments" });
}
