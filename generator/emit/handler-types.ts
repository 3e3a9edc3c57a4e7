import type { HandlerUse, Spec } from "../ir.js";
import { argsTypeName, type ModuleNames } from "../names.js";
import { stringLiteral } from "./escape.js";
import { type TypeScriptTypes, unionOf } from "./typescript-types.js";

export interface HandlerType {
  readonly type: string;
  readonly docs: string;
}

const HOOKS = {
  agent: ["AgentHook", "Runs before or after"],
  beforeModel: ["BeforeModelHook", "Runs before each model call of"],
  afterModel: ["AfterModelHook", "Runs after each model call of"],
  beforeTool: ["BeforeToolHook", "Runs before each tool call of"],
  afterTool: ["AfterToolHook", "Runs after each tool call of"],
  onToolError: ["ToolErrorHook", "Runs on each failed tool call of"],
} as const;

/**
 * Puts an object type on one line, unless it has doc comments. String literals are unharmed, since their line breaks
 * are escaped.
 */
function onOneLine(type: string): string {
  return /^ *\/\*\*/m.test(type) ? type : type.replace(/;\n *(?=})|\n */g, " ");
}

/** The signature of one handler, which must suit every place that names it. */
export function handlerType(
  role: HandlerUse["role"],
  uses: readonly HandlerUse[],
  spec: Spec,
  names: ModuleNames,
  types: TypeScriptTypes,
): HandlerType {
  const owners = [...new Set(uses.map(({ owner }) => owner))];
  const [owner = ""] = owners;
  const listed = owners.map((name) => `\`${name}\``).join(", ");
  switch (role) {
    case "function": {
      const { description, returns } = spec.functions.get(owner) ?? {};
      const result = returns ? onOneLine(types.of(returns.type)) : "adk.OrNothing<adk.Json>";
      const resultDocs = returns && types.docs(returns);
      const docs = [description, resultDocs && `Returns: ${resultDocs}`].filter(Boolean).join("\n");
      return { type: `adk.Handler<${argsTypeName(owner)}, ${result}, ${names.state}>`, docs };
    }
    case "predicate": {
      const args = unionOf(owners.map((name) => (spec.functions.has(name) ? argsTypeName(name) : "adk.JsonObject")));
      const which = owners.length > 1 || !spec.functions.has(owner) ? " `ctx.toolName` says which tool is called." : "";
      return {
        type: `adk.Predicate<${args}, ${names.state}>`,
        docs: `Whether a call of ${listed} must wait for approval.${which}`,
      };
    }
    case "selector": {
      const inAll = (tool: string): boolean => owners.every((name) => spec.toolsets.get(name)?.tools.includes(tool));
      const choices = unionOf(spec.toolsets.get(owner)?.tools.filter(inAll).map(stringLiteral) ?? []) || "never";
      return {
        type: `adk.Selector<${choices}, ${names.state}>`,
        docs: `Picks the tools of ${listed} before each model call.`,
      };
    }
    case "custom":
      return {
        type: `adk.CustomAgentHandler<${names.state}, ${names.agentName}>`,
        docs: spec.agents.get(owner)?.description ?? `Yields the events of ${listed}.`,
      };
    default: {
      const [hookType, when] = HOOKS[role];
      return { type: `adk.${hookType}<${names.state}>`, docs: `${when} ${listed}.` };
    }
  }
}
