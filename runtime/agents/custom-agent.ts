import type { Agent, AgentOptions } from "../core/agent.js";
import type { Content } from "../core/content.js";
import type { Answer, InvocationContext } from "../core/context.js";
import { AdkError, asAdkError } from "../core/error.js";
import type { EventDraft } from "../core/event.js";
import type { CustomAgentEvent, CustomAgentHandler } from "../core/hooks.js";
import type { AnyState } from "../core/state.js";
import { checkMessage, checkReply } from "../session/check-parts.js";
import { newCallId } from "../session/new-event.js";
import type { AgentRun, Surroundings } from "../turn/agent-run.js";
import type { Cancellation } from "../turn/cancellation.js";
import { LastAnswer } from "../turn/last-answer.js";
import { DONE, type Outcome } from "../turn/outcome.js";
import { changedSincePause } from "../turn/resume.js";
import { scopeWithin } from "../values/scopes.js";
import { commonFields } from "./common-fields.js";
import { StreamedText } from "./model/streamed-text.js";

export interface CustomAgentOptions<S = AnyState> extends AgentOptions<S> {
  /** The agents that the handler may run or transfer to. */
  readonly agents?: readonly Agent[] | (() => readonly Agent[]) | undefined;
  readonly run: CustomAgentHandler<S>;
}

/** An agent whose behaviour is a handler that yields events. A transfer or an escalation ends it. */
export function customAgent<Output = unknown, S = AnyState>(options: CustomAgentOptions<S>): Agent<Output, S> {
  const { agents = [] } = options;
  const handler = options.run as CustomAgentHandler;
  return {
    ...commonFields(options, (run) => runToEnd(handler, run)),
    hidesSaves: true,
    get subAgents() {
      return typeof agents === "function" ? agents() : agents;
    },
  };
}

async function runToEnd(handler: CustomAgentHandler, run: AgentRun): Promise<Outcome> {
  const outcome = await run.surroundings.cancellation.nested((inner) => runHandler(handler, run, inner));
  if (!run.invocation.durability || run.invocation.ended || outcome.kind === "transfer") return outcome;
  run.standAtEnd(outcome.kind === "escalated");
  await run.emit({ actions: { run: {} } });
  return outcome;
}

async function runHandler(handler: CustomAgentHandler, run: AgentRun, cancellation: Cancellation): Promise<Outcome> {
  // A handler's place is never stored, so such a position is that of another kind of agent.
  if (run.resume) throw changedSincePause(run.agentName);
  // A handler cannot go on after a crash, so the log must show exactly when one is at work.
  run.stand({ kind: "handler" });
  if (run.invocation.durability) await run.emit({ actions: { run: {} } });
  const children = new Set<Promise<Answer>>();
  const runAgent: InvocationContext["runAgent"] = (name, options) => {
    if (children.size === 1) cancellation.share();
    const child = runChild(run, name, options?.message, cancellation);
    const forget = (): boolean => children.delete(child);
    children.add(child);
    child.then(forget, forget);
    return child;
  };
  const streamed = new StreamedText();
  const publishAll = async (): Promise<Outcome> => {
    for await (const event of handler(invocationContext(run, cancellation, runAgent))) {
      cancellation.throwIfCancelled();
      const outcome = await publish(run, event, streamed);
      if (outcome || run.invocation.ended) return outcome ?? DONE;
    }
    return DONE;
  };
  try {
    return await cancellation.race(publishAll());
  } catch (error) {
    const { parts } = streamed;
    if (parts.length > 0) await run.emit({ content: { role: "model", parts }, turnComplete: false, interrupted: true });
    throw asAdkError("agent", `the custom agent "${run.agentName}" failed`, error);
  } finally {
    // No agent that the handler left running may write to the session after this one has ended.
    cancellation.cancel(new AdkError("agent", `the custom agent "${run.agentName}" has ended`));
    await Promise.allSettled(children);
  }
}

async function publish(
  run: AgentRun,
  { content, partial, actions = {} }: CustomAgentEvent,
  streamed: StreamedText,
): Promise<Outcome | undefined> {
  const { stateDelta = {}, ...steering } = actions;
  for (const [key, value] of Object.entries(stateDelta)) if (value !== undefined) run.context.state.set(key, value);
  const outcome = run.follow({ ...steering, skipSummarization: false });
  const draft: EventDraft = { actions: steering };
  if (content) draft.content = checkReply(content);
  if (partial && !outcome) draft.partial = true;
  if (draft.partial) streamed.add(draft.content);
  else streamed.clear();
  await run.emit(draft);
  return outcome;
}

async function runChild(
  run: AgentRun,
  name: string,
  message: string | Content | undefined,
  cancellation: Cancellation,
): Promise<Answer> {
  const isolation = message === undefined ? run.surroundings.isolation : ownConversation(run, message);
  const answer = new LastAnswer([], undefined, message === undefined ? run.surroundings.answer : undefined);
  const outcome = await run.runChild(run.subAgent(name), undefined, {
    cancellation,
    isolation,
    answer,
    inLoop: false,
    cannotHandOver: true,
  });
  if (outcome.kind === "paused") {
    const why = `cannot wait for approval beneath the custom agent "${run.agentName}", since a handler cannot be resumed`;
    cancellation.cancel(new AdkError("agent", `the call of ${outcome.pending[0]?.name ?? "a REPL"} ${why}`));
    cancellation.throwIfCancelled();
  }
  return answer.value;
}

function ownConversation(run: AgentRun, message: string | Content): Surroundings["isolation"] {
  return { scope: scopeWithin(run.isolationScope, newCallId()), request: checkMessage(message) };
}

function invocationContext(
  run: AgentRun,
  { signal }: Cancellation,
  runAgent: InvocationContext["runAgent"],
): InvocationContext {
  const { invocation, context, agent } = run;
  const { sessionId: id, appName, userId, state } = context;
  return {
    ...context,
    signal,
    agent,
    session: { id, appName, userId, state, events: invocation.log.events },
    runConfig: { stream: invocation.stream },
    conversationHistory: () => structuredClone(run.history(false).contents()),
    runAgent,
    endInvocation() {
      invocation.ended = true;
    },
    get ended() {
      return invocation.ended;
    },
  };
}
