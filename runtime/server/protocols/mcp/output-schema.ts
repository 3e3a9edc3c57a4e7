import type { Agent } from "../../../core/agent.js";
import type { JsonSchema } from "../../../core/json-schema.js";
import { agentsFrom } from "../../../turn/reachable.js";
import { jsonEquals } from "../../../values/json.js";
import { targetOf, withDefinitions, withNamedRoot } from "../../../values/schema/refs.js";

const TEXT: JsonSchema = { type: "string" };
const ANY: JsonSchema = {};

/** The alternatives for what a run has come to when an agent ends. */
interface Ending {
  /** The latest output of a model, or `TEXT` where there may have been none. It outlasts later plain text. */
  readonly outputs: readonly JsonSchema[];
  /** The run's result, if it ends here. */
  readonly results: readonly JsonSchema[];
}

const START: Ending = { outputs: [TEXT], results: [TEXT] };

const schemas = new WeakMap<Agent, JsonSchema | undefined>();

/** The schema of every result that a run of the agent can give. There is none if that is only text, or is not known. */
export function outputSchemaOf(agent: Agent): JsonSchema | undefined {
  if (!schemas.has(agent)) {
    const schema = unionOf(endingOf(agent, START, []).results);
    schemas.set(agent, schema === ANY || jsonEquals(schema, TEXT) ? undefined : schema);
  }
  return schemas.get(agent);
}

function endingOf(start: Agent, before: Ending, within: readonly Agent[]): Ending {
  const speakers = agentsFrom(start, ({ transferTargets = [] }) => transferTargets);
  return eitherOf([...speakers.values()].map((agent) => ownEndingOf(agent, before, within)));
}

/** `within` holds the workflows around the agent, since a transfer may lead back to one. */
function ownEndingOf(agent: Agent, before: Ending, within: readonly Agent[]): Ending {
  const { response = ANY, subAgents } = agent;
  if (agent.transferTargets) {
    const outputs = jsonEquals(response, TEXT) ? before.outputs : [response];
    return { outputs, results: outputs };
  }
  if (agent.knownTools) return { outputs: before.outputs, results: [response] };
  if ((agent.hidesSaves && agent.flow !== "map") || within.includes(agent)) return { outputs: [ANY], results: [ANY] };
  const after = (earlier: Ending, step: Agent): Ending => endingOf(step, earlier, [...within, agent]);
  if (agent.flow === "sequence") return subAgents.reduce(after, before);
  if (agent.flow === "map") {
    const { $defs, ...items } = unionOf(subAgents.reduce(after, START).results);
    return { outputs: before.outputs, results: [{ type: "array", items, ...($defs && { $defs }) }] };
  }
  // Any of the agents may be the last, and any may have run before it.
  const afterOne = eitherOf(subAgents.map((step) => after(before, step)));
  return eitherOf([afterOne, ...subAgents.map((step) => after(afterOne, step))]);
}

function eitherOf(endings: readonly Ending[]): Ending {
  return {
    outputs: distinct(endings.flatMap(({ outputs }) => outputs)),
    results: distinct(endings.flatMap(({ results }) => results)),
  };
}

function distinct(all: readonly JsonSchema[]): JsonSchema[] {
  return all.filter((schema, index) => all.findIndex((other) => jsonEquals(schema, other)) === index);
}

/** It says `type: object` wherever that is true, since older clients get any other result wrapped. */
function unionOf(alternatives: readonly JsonSchema[]): JsonSchema {
  const types = new Map<string, JsonSchema>();
  const bodies: JsonSchema[] = [];
  for (const alternative of alternatives) {
    const whole = withNamedRoot(alternative);
    const { $defs = {}, ...body } = whole;
    for (const [name, type] of Object.entries($defs)) {
      if (!jsonEquals(types.get(name) ?? type, type)) return ANY;
      types.set(name, type);
    }
    const { $ref, description: _, ...rest } = body;
    bodies.push($ref !== undefined && jsonEquals(rest, ANY) ? (targetOf($ref, whole) ?? ANY) : body);
  }
  const anyOf = distinct(bodies);
  const [first, second] = anyOf;
  if (!first || anyOf.some((body) => jsonEquals(body, ANY))) return ANY;
  const union: JsonSchema = anyOf.every(({ type }) => type === "object") ? { type: "object", anyOf } : { anyOf };
  return withDefinitions(second ? union : first, Object.fromEntries(types));
}
