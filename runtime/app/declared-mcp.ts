import { resolve } from "node:path";
import type { McpServer } from "../tools/mcp/server.js";
import type { EnvValue, McpDeclaration } from "./declaration.js";
import { type HostOptions, resolveEnvValue, resolveFilledValue } from "./sandbox-grants.js";

/** A declared MCP server on this host. `secrets` holds the arguments that come from variables. */
export function mcpServer(
  name: string,
  declared: McpDeclaration,
  projectDir: () => string,
  options: HostOptions,
): McpServer & { readonly secrets?: readonly string[] } {
  const read = "url" in declared ? resolveFilledValue : resolveEnvValue;
  const resolveOne = (value: EnvValue): string => read(value, options, `the MCP server "${name}"`);
  const resolveAll = (table: Readonly<Record<string, EnvValue>> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(table).map(([key, value]) => [key, resolveOne(value)]));
  if ("url" in declared) return { url: resolveOne(declared.url), headers: resolveAll(declared.headers) };
  const { command, args = [], env, cwd } = declared;
  return {
    command,
    args: args.map(resolveOne),
    env: resolveAll(env),
    cwd: resolve(projectDir(), cwd),
    secrets: args.filter((arg) => typeof arg !== "string").map(resolveOne),
  };
}
