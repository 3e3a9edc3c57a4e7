import { AdkError } from "../core/error.js";
import type { LlmRequest, ModelPart, Usage } from "../core/llm.js";
import type { Position } from "../core/position.js";
import { inputTokensOf, outputTokensOf } from "../core/usage.js";
import type { AgentRun, Behaviour } from "../turn/agent-run.js";
import type { Outcome } from "../turn/outcome.js";

/** What one run of an agent with `limits.tokens` has used, with all the agents beneath it. */
interface Budget {
  readonly agentName: string;
  /** The number of the agent run. */
  readonly run: number;
  readonly limit: number;
  spent: number;
  /** Set once a model call has been refused for it. */
  failure?: AdkError;
}

/** `tokens` holds what the paused run had spent, then its parent, and so on up. */
type CountedPosition = Position & { readonly tokens?: readonly number[] };

const budgets = new WeakMap<AgentRun, Budget>();

/** Throws if this run, or one above it, has no tokens left for a model call. */
export function checkTokenLimits(run: AgentRun): void {
  const budget = budgetsOver(run).findLast(({ spent, limit }) => spent >= limit);
  if (!budget) return;
  const { agentName, limit, spent } = budget;
  const message = `"${agentName}" has used ${spent} tokens, and its limit is ${limit}; raise limits.tokens if it needs more`;
  budget.failure ??= new AdkError("agent", message, { code: "token_limit" });
  throw budget.failure;
}

export function hasTokenLimit(run: AgentRun): boolean {
  return budgetsOver(run).length > 0;
}

export function tokensOf(usage: Usage = {}): number {
  return Math.max(inputTokensOf(usage) + outputTokensOf(usage), usage.totalTokenCount ?? 0);
}

export function spendTokens(run: AgentRun, tokens: number): void {
  for (const budget of budgetsOver(run)) {
    budget.spent += tokens;
    run.invocation.durability?.mark(budget.run, { spent: budget.spent });
  }
}

/** Stands in for the count of a server that reports none. It is for limits alone, and no event holds it. */
export async function estimatedTokens(request: LlmRequest, parts: readonly ModelPart[]): Promise<number> {
  const { BYTES_PER_TOKEN, weightOfRequest, weightOfText } = await import("./compaction/weight.js");
  const written = parts.map(({ text = "", functionCall }) => (functionCall ? JSON.stringify(functionCall) : text));
  return Math.ceil((weightOfRequest(request) + weightOfText(written.join(""))) / BYTES_PER_TOKEN);
}

/** Makes a behaviour keep its count across a pause, and fail at a limit even if a tool or a handler caught the error. */
export function withinTokenLimits(behaviour: Behaviour): Behaviour {
  return (run) => (hasTokenLimit(run) ? runLimited(behaviour, run) : behaviour(run));
}

async function runLimited(behaviour: Behaviour, run: AgentRun): Promise<Outcome> {
  const outcome = await behaviour(run);
  const failure = budgetsOver(run).findLast((budget) => budget.failure)?.failure;
  if (failure) throw failure;
  if (outcome.kind !== "paused") return outcome;
  const tokens: number[] = [];
  for (let at: AgentRun | undefined = run; at; at = at.parent) tokens.push(budgetOf(at)?.spent ?? 0);
  const position: CountedPosition = { ...outcome.position, tokens };
  return { ...outcome, position };
}

/** The budgets of this run and of those above it, the outermost last. */
function budgetsOver(run: AgentRun): Budget[] {
  const found: Budget[] = [];
  for (let at: AgentRun | undefined = run; at; at = at.parent) {
    const budget = budgetOf(at);
    if (budget) found.push(budget);
  }
  return found;
}

function budgetOf(run: AgentRun): Budget | undefined {
  const limit = run.agent.limits?.tokens;
  if (limit === undefined) return undefined;
  const budget = budgets.get(run) ?? {
    agentName: run.agentName,
    run: run.number,
    limit,
    spent: run.stood?.spent ?? spentBefore(run.resume),
  };
  budgets.set(run, budget);
  return budget;
}

/** The behaviour of an agent that has transferred is over before the pause, so its count lies with the one that paused. */
function spentBefore(position: CountedPosition | undefined, transfers = 0): number {
  if (position?.kind === "transfer") return spentBefore(position.transfer, transfers + 1);
  return position?.tokens?.[transfers] ?? 0;
}
