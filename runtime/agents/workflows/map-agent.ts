import type { Agent, AgentOptions } from "../../core/agent.js";
import { AdkError } from "../../core/error.js";
import type { Json } from "../../core/json.js";
import type { AnyState } from "../../core/state.js";
import { newCallId } from "../../session/new-event.js";
import type { AgentRun } from "../../turn/agent-run.js";
import { DONE, type Outcome } from "../../turn/outcome.js";
import { agentsFrom } from "../../turn/reachable.js";
import { changedSincePause, resumeAs } from "../../turn/resume.js";
import type { StatePath } from "../../values/path.js";
import { commonFields } from "../common-fields.js";
import { MapItems, type MapSetup } from "./map-items.js";
import { checkedPath, checkKey } from "./step-path.js";

export interface MapOptions<S = AnyState> extends AgentOptions<S> {
  /** The path of a list. */
  readonly over: string;
  /** The key under which the agents and handlers beneath the map read their item. */
  readonly as: string;
  readonly agent: Agent;
  /** How many items run at once. Default: 8. */
  readonly concurrency?: number | undefined;
  /** The state key that gets the results, in the order of the list. */
  readonly saveAs?: string | undefined;
}

const DEFAULT_CONCURRENCY = 8;

/** Runs an agent once for each item of a list, each time in a conversation of its own. */
export function mapAgent<Output = unknown, S = AnyState>(options: MapOptions<S>): Agent<Output, S> {
  const { name, over, as, agent, concurrency = DEFAULT_CONCURRENCY, saveAs } = options;
  const path = checkedPath(over, `the "over" of "${name}"`);
  checkKey(as, `the "as" of "${name}"`);
  if (saveAs !== undefined) checkKey(saveAs, `the saveAs of "${name}"`);
  if (!Number.isInteger(concurrency) || concurrency < 1)
    throw new AdkError("config", `the map "${name}" needs a concurrency of at least 1`);
  let setup: MapSetup | undefined;
  const behaviour = (run: AgentRun): Promise<Outcome> => {
    setup ??= { over, as, agent, concurrency, ownKeys: keysSavedBy(agent) };
    return runMap(setup, path, saveAs, run);
  };
  return { ...commonFields(options, behaviour), subAgents: [agent], saveAs, hidesSaves: true, flow: "map" };
}

/** Call it only in a run, since the target of a transfer may not exist when the map is made. */
function keysSavedBy(agent: Agent): Set<string> {
  const agents = agentsFrom(agent, ({ subAgents, hidesSaves }) => (hidesSaves ? [] : subAgents));
  return new Set([...agents.values()].flatMap(({ saveAs }) => saveAs ?? []));
}

async function runMap(setup: MapSetup, path: StatePath, saveAs: string | undefined, run: AgentRun): Promise<Outcome> {
  const { invocation, agentName: agent } = run;
  const resume = resumeAs("items", run.resume);
  const map = resume?.map ?? (await begin(setup, path, run));
  const progress = invocation.log.openMaps.get(map);
  if (!progress) throw changedSincePause(agent);
  const paused = await new MapItems(setup, run, map, progress, resume).run();
  // The items that were cut short have no result, so the map cannot go on, even if others wait.
  if (invocation.ended) return DONE;
  if (paused) return paused;
  const output = progress.items.map((_, index) => progress.results.get(index) as Json);
  if (saveAs !== undefined) run.context.state.save(saveAs, output, true);
  run.standAtEnd();
  await run.emit({ output, actions: { mapEnd: map, givesValue: true } });
  return DONE;
}

/** Stores the items, so that the map keeps them whatever becomes of the state, and gives this run of it an id. */
async function begin({ over, concurrency }: MapSetup, path: StatePath, run: AgentRun): Promise<string> {
  const items = run.context.state.peek(path);
  if (!Array.isArray(items)) {
    const found = items === undefined ? "has no value" : "is not one";
    throw new AdkError("agent", `the map "${run.agentName}" needs a list, but ${over} ${found}`);
  }
  const map = newCallId();
  run.stand({ kind: "items", map, next: 0 });
  await run.emit({ actions: { mapStart: { map, items: structuredClone(items), concurrency } } });
  return map;
}
