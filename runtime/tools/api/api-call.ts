import type { ToolContext } from "../../core/context.js";
import { AdkError } from "../../core/error.js";
import type { JsonObject } from "../../core/json.js";
import type { Endpoint } from "./endpoint.js";
import type { ApiOperation } from "./operation.js";

/** One call of an operation's tool, with arguments that fit its schema. */
export interface ApiCall {
  readonly name: string;
  readonly operation: ApiOperation;
  readonly endpoint: Endpoint;
  readonly args: JsonObject;
  readonly ctx: ToolContext;
}

/** For an argument that fits its schema, and still cannot be sent. */
export function unsendable({ name }: ApiCall, problem: string): AdkError {
  return new AdkError("tool", `invalid arguments for ${name}: ${problem}`, { code: "invalid_arguments" });
}
