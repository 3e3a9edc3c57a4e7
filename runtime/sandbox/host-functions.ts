import type { ToolContext } from "../core/context.js";
import { isAdkError, messageOf } from "../core/error.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Tool } from "../core/tool.js";
import { callInner } from "../tools/inner-call.js";
import { isRecord, setOwn } from "../values/json.js";
import type { CheckedGrants } from "./checked-grants.js";
import { positionalCount, pythonParameterName } from "./python/names.js";

/** The most that the arguments of one call may take, as JSON. */
export const MAX_ARGUMENT_BYTES = 16 * 2 ** 20;

/** Python raises `TypeError` for `arguments`, and `HostFunctionError` for `failed`. */
export type FunctionReply = { value: Json } | { error: "arguments" | "failed"; message: string };

/** Answers one untrusted call, which is the JSON of `[name, args, kwargs]`. It never rejects. */
export async function callHostFunction(grants: CheckedGrants, call: string, ctx: ToolContext): Promise<FunctionReply> {
  let blame: "arguments" | "failed" = "failed";
  try {
    const [name, positional, named]: unknown[] = JSON.parse(call);
    const tool = grants.functions.find((candidate) => candidate.name === name);
    if (!tool || !Array.isArray(positional) || !isRecord(named)) {
      const names = grants.functions.map((known) => known.name).join(", ") || "none";
      throw new Error(`no such host function; the host functions are: ${names}`);
    }
    blame = "arguments";
    const args = bindArguments(tool, positional, named);
    blame = "failed";
    const defaultTimeoutMs = grants.limits.functionTimeoutMs;
    return { value: await callInner({ tool, args, signal: ctx.signal, defaultTimeoutMs }, ctx) };
  } catch (error) {
    if (isAdkError(error) && error.code === "invalid_arguments") blame = "arguments";
    return { error: blame, message: messageOf(error) };
  }
}

/** Names the arguments as the function's stub says that Python would. */
function bindArguments(tool: Tool, positional: readonly unknown[], named: Record<string, unknown>): JsonObject {
  const names = Object.keys(tool.parameters.properties ?? {});
  const most = positionalCount(names, tool.parameters.required ?? []);
  if (positional.length > most) {
    throw new Error(`${tool.name}() takes at most ${most} positional arguments, but ${positional.length} were given`);
  }
  const bound: JsonObject = {};
  for (const [index, name] of names.slice(0, positional.length).entries()) setOwn(bound, name, positional[index]);
  for (const [keyword, value] of Object.entries(named)) {
    const name = names.find((candidate) => pythonParameterName(candidate) === keyword) ?? keyword;
    if (Object.hasOwn(bound, name)) throw new Error(`${tool.name}() got multiple values for argument '${keyword}'`);
    setOwn(bound, name, value);
  }
  return bound;
}
