import type { ApprovalContext } from "../../core/context.js";
import { AdkError } from "../../core/error.js";
import type { Predicate } from "../../core/hooks.js";
import type { JsonObject } from "../../core/json.js";
import type { AnyState } from "../../core/state.js";
import type { Tool, Toolset } from "../../core/tool.js";
import { isHeaderValue } from "../../values/headers.js";
import { redact } from "../../values/secrets/redaction.js";
import { Reconnector } from "./reconnector.js";
import { failureOf, resultOf } from "./result.js";
import { secretsOf } from "./secrets.js";
import type { ListedTool, McpServer } from "./server.js";

export type McpToolsetOptions<S = AnyState> = McpServer & {
  readonly name: string;
  /** The tools to offer, by the server's names for them. Default: all of them. */
  readonly tools?: readonly string[] | undefined;
  readonly approval?: "always" | Predicate<JsonObject, S> | undefined;
  /** Hidden in errors, as the values of `env` and `headers` are. For a key among `args`. */
  readonly secrets?: readonly string[] | undefined;
};

/** The tools of an MCP server, which is started or called when a model first needs them. */
export function mcpToolset<S = AnyState>(options: McpToolsetOptions<S>): Toolset {
  const { name, approval } = options;
  const label = `the MCP server "${name}"`;
  checkServer(options, label);
  const secrets = secretsOf(options, options.secrets);
  const server = new Reconnector({ name, label, server: options, secrets });

  // A sandbox writes its functions' stubs again only when their tools are other objects.
  const tools = new WeakMap<ListedTool, Tool>();

  function toolOf(listed: ListedTool): Tool {
    const tool: Tool = tools.get(listed) ?? {
      name: listed.name,
      fallbackNames: listed.fallbackNames,
      description: listed.description,
      parameters: listed.parameters,
      onlyReads: listed.onlyReads,
      // The schema here is looser than the server's, so the server alone judges the arguments.
      checksOwnArguments: true,
      ...(approval !== undefined && {
        needsApproval: (args, ctx) => approval === "always" || approval(args, ctx as ApprovalContext<S>),
      }),
      async execute(args, ctx) {
        const outcome = await server.call(listed, args, ctx.signal);
        if (outcome.isError) throw new AdkError("tool", redact(failureOf(outcome), secrets));
        return resultOf(outcome, (part) => ctx.attach(part));
      },
    };
    tools.set(listed, tool);
    return tool;
  }

  return {
    name,
    isNamespace: true,
    secrets: () => secrets,
    tools: async () => allowed(await server.tools(), options.tools, label).map(toolOf),
    close: () => server.close(),
  };
}

function allowed(listed: ListedTool[], wanted: readonly string[] | undefined, label: string): ListedTool[] {
  if (!wanted) return listed;
  const names = listed.map(({ name }) => name);
  const missing = wanted.find((name) => !names.includes(name));
  if (missing !== undefined)
    throw new AdkError("config", `${label} has no tool "${missing}" (its tools are: ${names.join(", ") || "none"})`);
  return listed.filter(({ name }) => wanted.includes(name));
}

/** Node would refuse these settings later, with an error that quotes the secret value. */
function checkServer(server: McpServer, label: string): void {
  if ("url" in server) {
    const url = URL.canParse(server.url) ? new URL(server.url) : undefined;
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
      throw new AdkError("config", `${label} needs an http or https URL without a user name or password`);
  }
  const values = "url" in server ? server.headers : { ...server.env, args: server.args?.join() };
  const canBeSent = (value: string): boolean => ("url" in server ? isHeaderValue(value.trim()) : !value.includes("\0"));
  for (const [key, value] of Object.entries(values ?? {})) {
    if (value && !canBeSent(value))
      throw new AdkError("config", `${label} has a character in ${key} that cannot be sent`);
  }
}
