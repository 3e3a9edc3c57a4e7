import type { FunctionCall, FunctionResponse, Part } from "../../runtime/core/content.js";
import type { InnerCallRecord } from "../../runtime/core/event.js";
import type { JsonObject } from "../../runtime/core/json.js";
import type { SandboxResult } from "../../runtime/sandbox/results/result.js";
import { CONFIRMATION, CONFIRMATION_PREFIX } from "../../runtime/server/protocols/adk/to-wire.js";
import { LOST, NOT_RUN, type NoResult, STOPPED } from "../../runtime/session/unanswered.js";
import { getOwn } from "../../runtime/values/json.js";
import { callOfScope } from "../../runtime/values/scopes.js";
import type { WireEvent } from "../connection/wire.js";

export interface Call extends FunctionCall {
  readonly agent: string;
  readonly runId: string;
  /** The call whose code made this one, or else the call that runs this one's agent. */
  readonly parent: Call | undefined;
  readonly isInner: boolean;
  /** The calls that its code has made, in the order in which they began. */
  readonly inner: Call[];
  /** The events of an agent that code has called. */
  readonly entries: Entry[];
  startedAt: number;
  approval?: "waiting" | "approved" | "denied";
  /** Set while a call beneath it waits for approval. */
  holdsWaiting?: boolean;
  /** Set once a person has been asked about a call beneath it. */
  holdsApproval?: boolean;
  response?: JsonObject | undefined;
  /** Its own time, once it has ended. */
  seconds?: number | undefined;
  /** What its inner calls wrote while it ran, as one event. */
  writes?: WireEvent;
}

/** What one event shows. A call's result and approval are shown with the call, and not as events of their own. */
export interface Entry {
  readonly event: WireEvent;
  readonly said: readonly Part[];
  readonly calls: readonly Call[];
  /** How long the model took. */
  readonly seconds: number | undefined;
  /** Set on a reply that was under way when its turn was stopped. */
  readonly isStopped?: boolean;
  /** Set on what the runtime tells a model whose reply it has rejected. The event bears the name of that agent. */
  readonly isCorrection?: boolean;
}

/** Stays the same for as long as an event's entry does, although each timeline makes its entries anew. */
export function versionOf(entry: Entry): unknown {
  const { event, calls, isStopped } = entry;
  const isFinal = !event.partial && calls.every(({ response }) => response !== undefined);
  return isFinal ? [isStopped, ...calls.map(({ seconds }) => seconds)].join() : entry;
}

/** The calls above this one, nearest first. */
function callsAbove({ parent }: Call): Call[] {
  return parent ? [parent, ...callsAbove(parent)] : [];
}

/** The nearest call that code made, among this one and those above it. */
export function innerCallAt(call: Call): Call | undefined {
  return [call, ...callsAbove(call)].find(({ isInner }) => isInner);
}

/** Whether its turn, or the code that made it, was stopped before the call could end. */
export function wasStopped({ response }: Call): boolean {
  return hasNoResult(response, STOPPED) || hasNoResult(response, NOT_RUN);
}

/** Whether the server went away while the call was under way. */
export function wasLost({ response }: Call): boolean {
  return hasNoResult(response, LOST);
}

/** Whether it ended in an error of its own, or its code did. One that was denied, stopped or lost has not failed. */
export function hasFailed(call: Call, result?: SandboxResult): boolean {
  if (call.approval === "denied" || wasStopped(call) || wasLost(call)) return false;
  return (result !== undefined && result.status !== "success") || typeof call.response?.error === "string";
}

function hasNoResult(response: JsonObject | undefined, { message }: NoResult): boolean {
  return typeof response?.error === "string" && response.error.startsWith(message);
}

/** A session's calls, each with what its events say of it. */
export class Calls {
  readonly #byId = new Map<string | undefined, Call>();

  /** Records what an event says of any call, and returns the calls that its model makes. */
  track(event: WireEvent): Call[] {
    for (const record of event.customMetadata?.innerCalls ?? []) this.#record(record, event);
    const made: Call[] = [];
    for (const { functionCall: call, functionResponse: result } of event.content?.parts ?? []) {
      if (call?.name === CONFIRMATION) this.#ask(call);
      else if (call)
        made.push(
          this.#add(call, event, this.#byId.get(event.isolationScope && callOfScope(event.isolationScope)), false),
        );
      if (result?.name === CONFIRMATION) this.#decide(result, event);
      else if (result) this.#answer(result, event);
    }
    return made;
  }

  /** Where the events of this scope are shown, if they lie beneath a call that code made. */
  entriesBeneath(scope: string | undefined): Entry[] | undefined {
    const call = this.#byId.get(scope);
    return call && innerCallAt(call)?.entries;
  }

  /** Gives what a batch of inner calls wrote to their code's call, and tells whether the event was such a batch. */
  keepWrites(event: WireEvent): boolean {
    const call = event.content ? undefined : this.#byId.get(event.customMetadata?.innerCalls?.[0]?.within);
    if (!call) return false;
    const stateDelta = { ...call.writes?.actions.stateDelta, ...event.actions.stateDelta };
    const artifactDelta = { ...call.writes?.actions.artifactDelta, ...event.actions.artifactDelta };
    call.writes = { ...event, actions: { stateDelta, artifactDelta } };
    return true;
  }

  /** The calls that are under way or wait. It marks each call that has one waiting beneath it. */
  unanswered(): Call[] {
    const isOpen = ({ response }: Call): boolean => response === undefined;
    const open = [...this.#byId.values()].filter((call) => isOpen(call) && callsAbove(call).every(isOpen));
    for (const above of open.filter(({ approval }) => approval === "waiting").flatMap(callsAbove))
      above.holdsWaiting = true;
    return open;
  }

  #add({ id, name, args }: FunctionCall, event: WireEvent, parent: Call | undefined, isInner: boolean): Call {
    const { author: agent, invocationId: runId, timestamp: startedAt } = event;
    const call: Call = { id, name, args, agent, runId, startedAt, parent, isInner, inner: [], entries: [] };
    this.#byId.set(id, call);
    if (isInner) parent?.inner.push(call);
    return call;
  }

  #record(record: InnerCallRecord, event: WireEvent): void {
    const call = this.#byId.get(record.id) ?? this.#add(record, event, this.#byId.get(record.within), true);
    call.response = record.response;
    call.startedAt = record.startedAt ?? call.startedAt;
    call.seconds = record.seconds;
  }

  #ask({ id, args }: FunctionCall): void {
    const call = this.#byId.get(id.slice(CONFIRMATION_PREFIX.length));
    if (!call) return;
    call.approval = "waiting";
    // A hook may have changed the arguments, or the log cut them, and the user approves those that will run.
    call.args = (args.originalFunctionCall as { args: JsonObject } | undefined)?.args ?? call.args;
    for (const above of callsAbove(call)) above.holdsApproval = true;
  }

  #decide({ id, response }: FunctionResponse, { timestamp }: WireEvent): void {
    const call = this.#byId.get(id.slice(CONFIRMATION_PREFIX.length));
    if (!call) return;
    call.approval = response.confirmed ? "approved" : "denied";
    call.startedAt = timestamp;
  }

  #answer({ id, response }: FunctionResponse, { timestamp, customMetadata }: WireEvent): void {
    const call = this.#byId.get(id);
    if (!call) return;
    call.response = response;
    call.seconds = getOwn(customMetadata?.callSeconds, id) ?? timestamp - call.startedAt;
    if (call.approval !== "waiting") return;
    if (wasStopped(call)) delete call.approval;
    else call.approval = "denied";
  }
}
