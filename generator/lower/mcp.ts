import type { McpDeclaration } from "../../runtime/app/declaration.js";
import { compact } from "../../runtime/values/json.js";
import { quote } from "../diagnostics/suggest.js";
import { unlessEmpty } from "../records.js";
import type * as Written from "../source/spec-types.js";
import { lowerEnv, lowerEnvValue } from "./env.js";
import { lowerApproval } from "./functions.js";
import { lowerHeaders } from "./headers.js";
import type { Lowering } from "./lowering.js";
import { checkUrl } from "./models.js";

const KEYS_OF = { command: ["args", "env"], url: ["headers"] } as const;

export function lowerMcpServer(
  lowering: Lowering,
  written: Written.McpServer,
  name: string,
): McpDeclaration | undefined {
  const at = ["mcp", name];
  const { source } = lowering;
  const transport = source.oneOf(at, written, ["command", "url"], `the MCP server ${quote(name)}`);
  const common = {
    tools: written.tools,
    approval: lowerApproval(lowering, written.approval, name, [...at, "approval"]),
  };
  if (transport === undefined) return undefined;
  const other = transport === "url" ? "command" : "url";
  for (const key of written[other] === undefined ? KEYS_OF[other] : []) {
    if (written[key] !== undefined)
      source.report("misplaced-key", { keyOf: [...at, key] }, `${key} goes with ${other}, not with ${transport}`);
  }
  if (transport === "command") {
    const args = unlessEmpty(written.args?.map((arg, index) => lowerEnvValue(source, arg, [...at, "args", index])));
    return compact<McpDeclaration>({
      command: written.command ?? "",
      args,
      env: lowerEnv(source, written.env, [...at, "env"]),
      cwd: lowering.projectPath("."),
      ...common,
    });
  }
  const url = lowerEnvValue(source, written.url ?? "", [...at, "url"]);
  if (typeof url === "string") checkUrl(source, url, [...at, "url"]);
  return compact<McpDeclaration>({
    url,
    headers: lowerHeaders(source, written.headers, [...at, "headers"]),
    ...common,
  });
}
