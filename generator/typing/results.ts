import type { CallDeclaration } from "../../runtime/app/declaration.js";
import { resultSchemaOf } from "../../runtime/tools/api/reply-headers.js";
import { getOwn } from "../../runtime/values/json.js";
import type { Field, Shape, Spec, Type } from "../ir.js";
import { alwaysGivesOutput, edgesOf, outputsOf, reachableFrom, sharesConversation } from "../ir-queries.js";
import { ANY, describedFields, describedType } from "./described.js";
import { unionType } from "./paths.js";

const TEXT: Type = { kind: "string" };

/** The parameters and the result of what a step calls, unless that is unknown. */
export function calleeOf(
  { tool, api }: CallDeclaration,
  spec: Spec,
): { params: readonly Field[]; returns: Type } | undefined {
  if (api === undefined) {
    const declared = spec.functions.get(tool);
    return declared && { params: declared.params, returns: declared.returns?.type ?? ANY };
  }
  const { operations, schemas, replyHeaders } = spec.apis.get(api) ?? {};
  const operation = getOwn(operations, tool);
  return (
    operation && {
      params: describedFields(operation.parameters, schemas),
      returns: describedType(resultSchemaOf(operation, replyHeaders), schemas),
    }
  );
}

/** What an agent's `save_as` gives its key. */
export function savedShapeOf(name: string, spec: Spec): Shape {
  const agent = spec.agents.get(name);
  return (
    (agent?.kind === "model" && agent.output) || {
      type: ownResultOf(name, spec, new Set()) ?? TEXT,
      at: ["agents", name, "save_as"],
    }
  );
}

/** What a run of an agent gives as an item of a map, or as a tool: the value of its last step, its output, or its text. */
export function resultOf(start: string, spec: Spec, within: ReadonlySet<string> = new Set()): Type {
  const results = [...lastAgentsOf(start, spec)].flatMap((name) => {
    const own = ownResultOf(name, spec, within);
    if (own) return [own];
    return [...outputsOf(start, spec).map(({ type }) => type), ...(alwaysGivesOutput(start, spec) ? [] : [TEXT])];
  });
  return unionType(results);
}

/** The values of the calls and maps with which a run of `start` can end. */
export function lastValuesOf(start: string, spec: Spec): Type[] {
  const steps = [...lastAgentsOf(start, spec)].filter((name) => spec.agents.get(name)?.kind !== "model");
  return steps.flatMap((name) => ownResultOf(name, spec, new Set()) ?? []);
}

/** `within` names the maps whose result is being worked out, since agents may form a cycle that is reported later. */
function ownResultOf(name: string, spec: Spec, within: ReadonlySet<string>): Type | undefined {
  const agent = spec.agents.get(name);
  if (!agent || within.has(name)) return ANY;
  if (agent.kind === "call") return calleeOf(agent, spec)?.returns ?? ANY;
  if (agent.kind === "map") return { kind: "list", item: resultOf(agent.agent, spec, new Set([...within, name])) };
  return agent.kind === "model" ? agent.output?.type : undefined;
}

/** The agents that answer or call, and that may be the last to do so in a run of `start`. */
function lastAgentsOf(start: string, spec: Spec): Set<string> {
  const last = new Set([start]);
  for (const name of last) {
    const agent = spec.agents.get(name);
    // A loop can end at any step within it.
    const next =
      agent?.kind === "loop"
        ? reachableFrom(name, spec, sharesConversation)
        : agent?.kind === "sequence"
          ? agent.agents.slice(-1)
          : edgesOf(name, spec).flatMap((edge) => (sharesConversation(edge) ? [edge.to] : []));
    for (const other of next) last.add(other);
  }
  const holdsOthers = new Set(["sequence", "parallel", "loop", "switch"]);
  return new Set([...last].filter((name) => !holdsOthers.has(spec.agents.get(name)?.kind ?? "")));
}
