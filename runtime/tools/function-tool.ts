import type { Agent } from "../core/agent.js";
import type { ApprovalContext, ReadonlyContext, ToolContext } from "../core/context.js";
import { AdkError } from "../core/error.js";
import type { Handler, OrNothing, Predicate, Selector } from "../core/hooks.js";
import type { JsonObject } from "../core/json.js";
import type { JsonSchema } from "../core/json-schema.js";
import { isStandardSchema, type Schema } from "../core/standard-schema.js";
import type { AnyState } from "../core/state.js";
import { agentsIn, isTool, type Tool, type Toolset } from "../core/tool.js";
import { checkSchema } from "../values/schema/keywords.js";
import { LONGEST_TIMER_MS } from "../values/units.js";
import { withStandardParameters, withStandardResponse } from "./standard-tool.js";

const NO_PARAMETERS: JsonSchema = { type: "object", properties: {}, additionalProperties: false };

export interface FunctionToolOptions<Args = JsonObject, S = AnyState, Result = unknown> {
  readonly name: string;
  readonly description?: string | undefined;
  /** An object schema that describes `Args`, or a Standard Schema that gives them. Default: no arguments. */
  readonly parameters?: Schema<unknown, Args> | undefined;
  /** Default: any JSON value. */
  readonly response?: Schema<Result> | undefined;
  readonly timeoutMs?: number | undefined;
  /** Running a call twice under one id does no harm, so one that a crash interrupted runs again. */
  readonly idempotent?: boolean | undefined;
  readonly longRunning?: boolean | undefined;
  readonly scopes?: readonly string[] | undefined;
  readonly approval?: "always" | Predicate<Args, S> | undefined;
  readonly execute: Handler<Args, NoInfer<Result>, S>;
}

/** Any value. As a constraint, its literal members keep TypeScript from widening the `"a"` that a handler returns to `string`. */
type AnyResult =
  | ""
  | 0
  | true
  | []
  | readonly AnyResult[]
  | { readonly [key: string]: AnyResult }
  | NonNullable<unknown>
  | null
  | undefined;

/** A function as a model's tool or a sandbox's host function. Its arguments and results are validated. */
export function functionTool<
  Args = JsonObject,
  S = AnyState,
  Result extends OrNothing<AnyResult> = OrNothing<AnyResult>,
>(options: FunctionToolOptions<Args, S, Result>): Tool {
  const { name, description = "", parameters = NO_PARAMETERS, response, approval, execute, ...rest } = options;
  const { timeoutMs = 1 } = rest;
  if (!(timeoutMs > 0 && timeoutMs <= LONGEST_TIMER_MS)) {
    throw new AdkError(
      "config",
      `the timeoutMs of "${name}" must be above 0 and at most ${LONGEST_TIMER_MS}; leave it out for none`,
    );
  }
  // `Args` and `S` are what the schemas describe, and the runtime checks the values against those.
  let tool: Tool = {
    ...rest,
    name,
    description,
    parameters: NO_PARAMETERS,
    execute: (args, ctx) => execute(args as Args, ctx as ToolContext<S>),
  };
  if (approval)
    tool.needsApproval = (args, ctx) => approval === "always" || approval(args as Args, ctx as ApprovalContext<S>);
  if (isStandardSchema(parameters)) tool = withStandardParameters(tool, parameters);
  else tool = { ...tool, parameters: checkSchema(parameters, `the parameters of "${name}"`) };
  if (isStandardSchema(response)) return withStandardResponse(tool, response);
  return response ? { ...tool, response: checkSchema(response, `the response of "${name}"`) } : tool;
}

export interface ToolsetOptions<S = AnyState> {
  readonly name: string;
  readonly tools: readonly (Tool | Agent)[];
  /** Picks the tools to offer, before each model call. Default: all of them. */
  readonly select?: Selector<string, S> | undefined;
}

export function toolset<S = AnyState>({ name, tools, select }: ToolsetOptions<S>): Toolset {
  return {
    name,
    agents: agentsIn(tools),
    members: tools.filter(isTool),
    async tools(ctx) {
      if (!select) return tools;
      const chosen = new Set(await select(ctx as ReadonlyContext<S>));
      const unknown = [...chosen].find((wanted) => !tools.some((tool) => tool.name === wanted));
      if (unknown !== undefined)
        throw new AdkError("config", `the toolset "${name}" selected "${unknown}", which it does not hold`);
      return tools.filter((tool) => chosen.has(tool.name));
    },
    async forgetSession(key) {
      for (const tool of tools) if (isTool(tool)) await tool.forgetSession?.(key);
    },
    async close() {
      await Promise.all(tools.filter(isTool).map((tool) => tool.close?.()));
    },
  };
}
