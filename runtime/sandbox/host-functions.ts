import type { ToolContext } from "../core/context.js";
import { isAdkError, messageOf } from "../core/error.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Tool } from "../core/tool.js";
import { callInner } from "../tools/inner-call.js";
import { isRecord, setOwn } from "../values/json.js";
import type { CheckedGrants } from "./checked-grants.js";
import type { FunctionReply } from "./functions/exchange.js";
import { positionalCount, pythonParameterName } from "./python/names.js";

/** The host functions of one call of a sandbox. */
export class HostFunctions {
  /** The names of those that are running, or were when the code was stopped. */
  readonly unfinished: string[] = [];
  readonly #grants: CheckedGrants;
  readonly #ctx: ToolContext;

  constructor(grants: CheckedGrants, ctx: ToolContext) {
    this.#grants = grants;
    this.#ctx = ctx;
  }

  /** The `FunctionCaller` of an engine's host. */
  async call(call: string, signal: AbortSignal): Promise<FunctionReply> {
    const { functions } = this.#grants;
    let blame: "arguments" | "failed" = "failed";
    try {
      const [name, positional, named]: unknown[] = JSON.parse(call);
      const tool = functions.find((candidate) => candidate.name === name);
      if (!tool || !Array.isArray(positional) || !isRecord(named)) {
        const names = functions.map((known) => known.name).join(", ") || "none";
        throw new Error(`no such host function; the host functions are: ${names}`);
      }
      blame = "arguments";
      const args = bindArguments(tool, positional, named);
      blame = "failed";
      return { value: await this.#run(tool, args, signal) };
    } catch (error) {
      if (isAdkError(error) && error.code === "invalid_arguments") blame = "arguments";
      return { error: blame, message: messageOf(error) };
    }
  }

  async #run(tool: Tool, args: JsonObject, signal: AbortSignal): Promise<Json> {
    this.unfinished.push(tool.name);
    try {
      return await callInner(
        { tool, args, signal, defaultTimeoutMs: this.#grants.limits.functionTimeoutMs },
        this.#ctx,
      );
    } finally {
      if (!signal.aborted) this.unfinished.splice(this.unfinished.indexOf(tool.name), 1);
    }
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
