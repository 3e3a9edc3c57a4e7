import type { ToolContext } from "../../core/context.js";
import type { AdkError } from "../../core/error.js";
import { invalidArguments } from "../checked-arguments.js";
import { UnsentCall } from "../execute.js";
import type { ExactObject } from "./arguments.js";
import type { Endpoint } from "./endpoint.js";
import type { ApiOperation } from "./operation.js";

/** One call of an operation's tool, with arguments that fit its schema. */
export interface ApiCall {
  readonly name: string;
  readonly operation: ApiOperation;
  readonly endpoint: Endpoint;
  readonly args: ExactObject;
  readonly ctx: ToolContext;
}

/** For an argument that does not fit its schema, or that does and still cannot be sent. */
export function unsendable({ name }: Pick<ApiCall, "name">, problem: string): AdkError {
  return new UnsentCall(name, invalidArguments(name, problem));
}
