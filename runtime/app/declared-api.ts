import { AdkError } from "../core/error.js";
import type { Toolset } from "../core/tool.js";
import type { ApiDeclaration } from "./declaration.js";
import type { HostOptions } from "./sandbox-grants.js";

/** Its `members` are the operations, under the names that the declaration gives them. */
export function declaredApi(
  name: string,
  _declared: ApiDeclaration,
  _host: HostOptions,
  _handler: (name: string) => () => boolean,
): Toolset {
  throw new AdkError("config", `the API "${name}" cannot be served`);
}
