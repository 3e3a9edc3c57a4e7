import type { Agent, AgentOptions } from "../../core/agent.js";
import { AdkError } from "../../core/error.js";
import type { AnyState } from "../../core/state.js";
import { shortenText } from "../../session/history/shorten.js";
import type { AgentRun } from "../../turn/agent-run.js";
import type { Outcome } from "../../turn/outcome.js";
import { pausedInside, resumeAs } from "../../turn/resume.js";
import { getOwn } from "../../values/json.js";
import { commonFields } from "../common-fields.js";
import { checkedPath } from "./step-path.js";

export interface SwitchOptions<S = AnyState> extends AgentOptions<S> {
  /** The path of the value that chooses. */
  readonly by: string;
  /** The agent for each value, written as text. */
  readonly cases: Readonly<Record<string, Agent>>;
  /** Runs when the path has no value, or the value has no case. Without it, the run then fails. */
  readonly default?: Agent | undefined;
}

const SHOWN_VALUE_BYTES = 200;

/** Runs the one agent that a value in the state chooses. */
export function switchAgent<Output = unknown, S = AnyState>(options: SwitchOptions<S>): Agent<Output, S> {
  const { name, by, cases } = options;
  const path = checkedPath(by, `the "by" of "${name}"`);
  const subAgents = [...new Set([...Object.values(cases), ...(options.default ? [options.default] : [])])];

  const choose = (run: AgentRun): Agent => {
    const value = run.context.state.peek(path);
    const isScalar = value === null || (value !== undefined && typeof value !== "object");
    const chosen = (isScalar ? getOwn(cases, String(value)) : undefined) ?? options.default;
    if (chosen) return chosen;
    const found = value === undefined ? "has no value" : `is ${shortenText(JSON.stringify(value), SHOWN_VALUE_BYTES)}`;
    throw new AdkError("agent", `${by} ${found}, and the switch "${name}" has no case for that and no default`);
  };

  const runCase = async (run: AgentRun): Promise<Outcome> => {
    const resume = resumeAs("case", run.resume);
    const agent = resume ? subAgents.find((one) => getOwn(resume.inner, one.name)) : choose(run);
    const position = resume && pausedInside(resume, agent);
    run.stand({ kind: "case" });
    const outcome = await run.runChild(agent as Agent, position);
    if (outcome.kind !== "paused") return outcome;
    const inner = { [outcome.position.agent]: outcome.position };
    return { ...outcome, position: { kind: "case", agent: name, inner } };
  };
  return { ...commonFields(options, runCase), subAgents };
}
