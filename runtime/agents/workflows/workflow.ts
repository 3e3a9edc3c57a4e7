import type { Agent, AgentOptions } from "../../core/agent.js";
import { AdkError } from "../../core/error.js";
import type { AnyState } from "../../core/state.js";
import type { AgentRun } from "../../turn/agent-run.js";
import { DONE, type Outcome, type Settled } from "../../turn/outcome.js";
import { changedSincePause, pausedInside, resumeAs } from "../../turn/resume.js";
import { getOwn } from "../../values/json.js";
import type { StatePath } from "../../values/path.js";
import { commonFields } from "../common-fields.js";
import { startAll } from "../start-all.js";
import { checkedPath } from "./step-path.js";

export interface WorkflowOptions<S = AnyState> extends AgentOptions<S> {
  readonly agents: readonly Agent[];
}

export interface LoopOptions<S = AnyState> extends WorkflowOptions<S> {
  readonly maxRounds: number;
  /** A path that is read after each round. The loop ends when it holds `true`. */
  readonly until?: string | undefined;
}

/** Runs its agents in order. */
export function sequenceAgent<Output = unknown, S = AnyState>(options: WorkflowOptions<S>): Agent<Output, S> {
  const { agents } = options;
  return {
    ...commonFields(options, (run) => runInOrder(run, agents, 1, run.surroundings.inLoop)),
    subAgents: agents,
    flow: "sequence",
  };
}

/** Runs its agents in order, again and again, until one calls `exit_loop`, `until` holds or the rounds are used up. */
export function loopAgent<Output = unknown, S = AnyState>(options: LoopOptions<S>): Agent<Output, S> {
  const { name, agents, maxRounds } = options;
  if (!Number.isInteger(maxRounds) || maxRounds < 1)
    throw new AdkError("config", `the loop "${name}" needs a maxRounds of at least 1`);
  const until = options.until === undefined ? undefined : checkedPath(options.until, `the "until" of "${name}"`);
  return { ...commonFields(options, (run) => runRounds(run, agents, maxRounds, until)), subAgents: agents };
}

/** Runs its agents at once. They share the state, and do not see each other's history. */
export function parallelAgent<Output = unknown, S = AnyState>(options: WorkflowOptions<S>): Agent<Output, S> {
  const { name, agents } = options;
  if (new Set(agents).size < agents.length)
    throw new AdkError("config", `the parallel agent "${name}" lists an agent twice`);
  return { ...commonFields(options, (run) => runAtOnce(run, agents)), subAgents: agents };
}

async function runRounds(run: AgentRun, agents: readonly Agent[], rounds: number, until?: StatePath): Promise<Outcome> {
  const outcome = await runInOrder(run, agents, rounds, true, until);
  return outcome.kind === "escalated" ? DONE : outcome;
}

async function runInOrder(
  run: AgentRun,
  agents: readonly Agent[],
  rounds: number,
  inLoop: boolean,
  until?: StatePath,
): Promise<Outcome> {
  const paused = resumeAs("step", run.resume);
  const first = paused?.step ?? 0;
  let resume = paused && pausedInside(paused, agents[first % agents.length]);
  for (let step = first; (resume || step < rounds * agents.length) && !run.invocation.ended; step++) {
    const agent = agents[step % agents.length] as Agent;
    run.stand({ kind: "step", step });
    const outcome = await run.runChild(agent, resume, { inLoop });
    resume = undefined;
    if (outcome.kind === "escalated") return outcome;
    if (outcome.kind === "paused")
      return {
        ...outcome,
        position: { kind: "step", agent: run.agentName, step, inner: { [agent.name]: outcome.position } },
      };
    if (until && (step + 1) % agents.length === 0 && run.context.state.peek(until) === true) break;
  }
  return DONE;
}

async function runAtOnce(run: AgentRun, agents: readonly Agent[]): Promise<Outcome> {
  const resume = resumeAs("branches", run.resume);
  const placed = agents.filter(({ name }) => getOwn(resume?.inner, name));
  if (resume && placed.length !== Object.keys(resume.inner).length) throw changedSincePause(run.agentName);
  const unfinished = !resume || resume.listsEnded ? agents : placed;
  if (!resume) run.stand({ kind: "branches", steering: {}, listsEnded: true });

  const outer = run.branch === undefined ? "" : `${run.branch}/`;
  const outcomes = await run.surroundings.cancellation.nested(async (cancellation) => {
    cancellation.share();
    const runBranch = (agent: Agent): Promise<Settled> => {
      const branch = `${outer}${run.agentName}:${agent.name}`;
      return run
        .runChild(agent, getOwn(resume?.inner, agent.name), { branch, cancellation })
        .catch((error: unknown) => {
          // The other branches stop, and finish their events, before the first failure goes up.
          cancellation.cancel(error);
          return DONE;
        });
    };
    const settled = await startAll(unfinished, runBranch);
    cancellation.throwIfCancelled();
    return settled;
  });

  const escalate = resume?.steering.escalate === true || outcomes.some(({ kind }) => kind === "escalated");
  const paused = outcomes.filter((outcome) => outcome.kind === "paused");
  if (paused.length === 0) return escalate ? { kind: "escalated" } : DONE;
  const inner = Object.fromEntries(paused.map(({ position }) => [position.agent, position]));
  return {
    kind: "paused",
    pending: paused.flatMap(({ pending }) => pending),
    position: { kind: "branches", agent: run.agentName, steering: { escalate }, inner },
  };
}
