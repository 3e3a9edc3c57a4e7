import type { Toolset } from "../core/tool.js";
import { apiToolset } from "../tools/api/toolset.js";
import type { ApiDeclaration, EnvValue } from "./declaration.js";
import { headersFromEnv, isFromLocals } from "./env-headers.js";
import { type HostOptions, resolveFilledValue } from "./sandbox-grants.js";

/** Its `members` are the operations, under the names that the declaration gives them. */
export function declaredApi(
  name: string,
  { baseUrl, headers = {}, approval, ...rest }: ApiDeclaration,
  host: HostOptions,
  handler: (name: string) => () => boolean,
): Toolset {
  const resolve = (value: EnvValue): string => resolveFilledValue(value, host, `the API "${name}"`);
  return apiToolset({
    ...rest,
    name,
    baseUrl: resolve(baseUrl),
    headers: Object.fromEntries(
      Object.entries(headers).map(([header, value]) => [header, isFromLocals(value) ? value : resolve(value)]),
    ),
    secretHeaders: headersFromEnv(headers),
    approval: typeof approval === "object" ? handler(approval.when) : approval,
  });
}
