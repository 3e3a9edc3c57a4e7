import type { Agent, AgentOptions } from "../../core/agent.js";
import type { FunctionCall } from "../../core/content.js";
import { AdkError } from "../../core/error.js";
import type { JsonObject } from "../../core/json.js";
import type { AnyState } from "../../core/state.js";
import type { Tool } from "../../core/tool.js";
import { newCallId } from "../../session/new-event.js";
import type { AgentRun } from "../../turn/agent-run.js";
import { DONE, type Outcome } from "../../turn/outcome.js";
import { changedSincePause, resumeAs } from "../../turn/resume.js";
import { getOwn, setOwn } from "../../values/json.js";
import type { StatePath } from "../../values/path.js";
import { validate } from "../../values/schema/validate.js";
import { describeFailure } from "../../values/secrets/redaction.js";
import { resultsEvent } from "../calls/dispatch.js";
import { type FinishedCall, runCall } from "../calls/tool-call.js";
import { commonFields } from "../common-fields.js";
import { checkedPath, checkKey } from "./step-path.js";

export interface CallOptions<S = AnyState> extends AgentOptions<S> {
  readonly tool: Tool;
  /** The path of each argument. One whose path has no value is left out. */
  readonly args?: Readonly<Record<string, string>> | undefined;
  /** The state key that gets the tool's result. */
  readonly saveAs?: string | undefined;
}

interface CallSetup {
  readonly tool: Tool;
  readonly args: readonly (readonly [name: string, path: StatePath])[];
  readonly saveAs: string | undefined;
}

/** Makes one call with no model. It passes the same checks and hooks as a model's, and its failure fails the run. */
export function callAgent<Output = unknown, S = AnyState>(options: CallOptions<S>): Agent<Output, S> {
  const { name, tool, saveAs } = options;
  if (tool.longRunning)
    throw new AdkError("config", `"${name}" cannot call ${tool.name}, since only a model can wait for its late result`);
  if (saveAs !== undefined) checkKey(saveAs, `the saveAs of "${name}"`);
  const args = Object.entries(options.args ?? {}).map(
    ([argument, path]) => [argument, checkedPath(path, `the argument "${argument}" of "${name}"`)] as const,
  );
  const setup = { tool, args, saveAs };
  return {
    ...commonFields(options, (run) => makeCall(setup, run)),
    subAgents: tool.agents ?? [],
    response: tool.response,
    saveAs,
    knownTools: [tool],
    secrets: () => tool.secrets?.() ?? [],
    close: async () => tool.close?.(),
    forgetSession: async (key) => tool.forgetSession?.(key),
  };
}

async function makeCall(setup: CallSetup, run: AgentRun): Promise<Outcome> {
  const { tool } = setup;
  const { invocation, agentName } = run;
  if (run.resume?.kind === "failure") throw new AdkError("tool", run.resume.message);
  const resume = resumeAs("call", run.resume);
  const refreshed = invocation.refreshSharedState();
  if (refreshed) await refreshed;
  run.surroundings.cancellation.throwIfCancelled();
  const call = resume ? invocation.log.openCalls.get(resume.id)?.call : await publishCall(setup, run);
  if (call?.name !== tool.name) throw changedSincePause(agentName);
  if (!resume && run.isHandingOver)
    return { kind: "paused", pending: [], position: { kind: "call", agent: agentName, id: call.id, inner: {} } };
  const offer = { tools: new Map([[tool.name, tool]]), isDenialAnError: true };
  const result = await runCall(run, offer, call, getOwn(resume?.inner, call.id));
  if (result.kind === "finished") return settle(setup, run, result);
  const inner = result.position ? { [call.id]: result.position } : {};
  return { kind: "paused", pending: result.pending, position: { kind: "call", agent: agentName, id: call.id, inner } };
}

async function publishCall({ tool, args }: CallSetup, run: AgentRun): Promise<FunctionCall> {
  const values: JsonObject = {};
  for (const [name, path] of args) {
    const value = run.context.state.peek(path);
    if (value !== undefined) setOwn(values, name, typeof value === "object" ? structuredClone(value) : value);
  }
  const functionCall = { id: newCallId(), name: tool.name, args: values };
  run.stand({ kind: "call", id: functionCall.id });
  await run.emit({ content: { role: "model", parts: [{ functionCall }] } });
  return functionCall;
}

async function settle({ tool, saveAs }: CallSetup, run: AgentRun, finished: FinishedCall): Promise<Outcome> {
  const { value, result, context } = finished;
  const steering = context.actions.escalate ? { escalate: true } : {};
  const draft = resultsEvent([finished], steering);
  try {
    if (value === undefined) {
      run.surroundings.cancellation.throwIfCancelled();
      const message = `the call of ${tool.name} by "${run.agentName}" failed: ${result.response.error}`;
      throw new AdkError("tool", message);
    }
    // A hook may have given the value, and later steps rely on the declared type.
    const checked = run.hooks && tool.response && validate(tool.response, value);
    if (checked && !checked.ok)
      throw new AdkError(
        "tool",
        `a hook of "${run.agentName}" gave an invalid result for ${tool.name}: ${checked.problem}`,
      );
    if (saveAs !== undefined) run.context.state.save(saveAs, value, tool.response === undefined);
    draft.output = value;
    draft.actions = { ...draft.actions, givesValue: true };
    run.standAtEnd(run.follow(steering)?.kind === "escalated");
  } catch (error) {
    run.stand({ kind: "failure", message: describeFailure(error, run.secrets()) });
    throw error;
  } finally {
    // The call has its result in the log even when the run fails here.
    await run.emit(draft);
  }
  return run.follow(steering) ?? DONE;
}
