import type { Content, Part } from "../../core/content.js";
import type { LlmRequest, LlmResponse } from "../../core/llm.js";
import type { ToolDeclaration } from "../../core/tool.js";
import { isPlainRoot, objectRoot } from "../../values/schema/object-root.js";
import { withCalls } from "../reply/calls.js";

/** One tool's parameters that have another name on the other side. */
type Names = ReadonlyMap<string, string>;

export interface Renaming {
  readonly request: LlmRequest;
  /** Gives the reply's arguments their real names back. */
  readonly restore: (response: LlmResponse) => LlmResponse;
}

/**
 * Lists each tool's parameters at the root of its schema, and renames those that do not match `allowed`, such as
 * `$filter` or `ids[]`, in the tools and in their earlier calls.
 */
export function renameParameters(original: LlmRequest, allowed: RegExp | undefined): Renaming {
  const request = withObjectRoots(original);
  const byTool = new Map<string, Names>();
  for (const { name, parameters } of request.tools) {
    const names = allowed && substitutes(Object.keys(parameters.properties ?? {}), allowed);
    if (names?.size) byTool.set(name, names);
  }
  if (byTool.size === 0) return { request, restore: (response) => response };
  const renamedPart = (part: Part): Part => {
    const call = part.functionCall;
    const names = call && byTool.get(call.name);
    return names ? { ...part, functionCall: { ...call, args: withKeys(call.args, names) } } : part;
  };
  return {
    request: {
      ...request,
      tools: request.tools.map((tool) => renamedTool(tool, byTool.get(tool.name))),
      contents: request.contents.map(({ role, parts }): Content => ({ role, parts: parts.map(renamedPart) })),
    },
    restore: (response) =>
      withCalls(response, (call) => {
        const back = new Map(Array.from(byTool.get(call.name) ?? [], ([real, sent]) => [sent, real]));
        return call.args ? { ...call, args: withKeys(call.args, back) } : call;
      }),
  };
}

function withObjectRoots(request: LlmRequest): LlmRequest {
  if (request.tools.every(({ parameters }) => isPlainRoot(parameters))) return request;
  return { ...request, tools: request.tools.map((tool) => ({ ...tool, parameters: objectRoot(tool.parameters) })) };
}

function substitutes(keys: readonly string[], allowed: RegExp): Names {
  const names = new Map<string, string>();
  const taken = new Set(keys);
  for (const key of keys.filter((key) => !allowed.test(key))) {
    const stem = (key.match(/[A-Za-z\d]+/g)?.join("_") ?? "").replace(/^(?![A-Za-z])/, "p").slice(0, 60);
    let name = stem;
    for (let count = 2; taken.has(name); count++) name = `${stem}_${count}`;
    names.set(key, name);
    taken.add(name);
  }
  return names;
}

/** Each description gives the real name, which the tool's own text and its errors use. */
function renamedTool(tool: ToolDeclaration, names: Names | undefined): ToolDeclaration {
  if (!names) return tool;
  const { properties = {}, required } = tool.parameters;
  const described = Object.entries(properties).map(([key, schema]) => {
    const description = `Stands for ${JSON.stringify(key)}. ${schema.description ?? ""}`.trimEnd();
    return names.has(key) ? [names.get(key), { ...schema, description }] : [key, schema];
  });
  const parameters = {
    ...tool.parameters,
    properties: Object.fromEntries(described),
    ...(required && { required: required.map((key) => names.get(key) ?? key) }),
  };
  return { ...tool, parameters };
}

function withKeys<T>(record: Readonly<Record<string, T>>, names: Names): Record<string, T> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [names.get(key) ?? key, value]));
}
