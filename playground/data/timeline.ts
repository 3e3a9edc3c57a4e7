import type { FunctionCall, Part } from "../../runtime/core/content.js";
import type { Json, JsonObject } from "../../runtime/core/json.js";
import type { SavedFile } from "../../runtime/sandbox/result.js";
import { CONFIRMATION, CONFIRMATION_PREFIX } from "../../runtime/server/adk/to-wire.js";
import { linkOf } from "../../runtime/values/artifact-link.js";
import type { WireEvent } from "./server.js";

export interface Call extends FunctionCall {
  readonly agent: string;
  startedAt: number;
  approval?: "waiting" | "approved" | "denied";
  response?: JsonObject;
  seconds?: number;
}

/** What one event shows. A call's result and approval are shown with the call, and not as events of their own. */
export interface Entry {
  readonly event: WireEvent;
  readonly said: readonly Part[];
  readonly calls: readonly Call[];
  /** How long the model took. */
  readonly seconds: number | undefined;
}

export interface StateChange {
  readonly event: WireEvent;
  readonly key: string;
  readonly before: Json | undefined;
  readonly after: Json;
}

export interface Timeline {
  readonly entries: readonly Entry[];
  readonly changes: readonly StateChange[];
  readonly waiting: readonly Call[];
  readonly unanswered: readonly Call[];
  readonly activeAgent: string | undefined;
  readonly tokens: number;
  readonly artifactWrites: number;
}

export function timelineOf(events: readonly WireEvent[]): Timeline {
  const entries: Entry[] = [];
  const calls = new Map<string, Call>();
  const branchTimes = new Map<string, number>();
  let activeAgent: string | undefined;
  let tokens = 0;
  let artifactWrites = 0;
  for (const event of events) {
    const { actions, author, content } = event;
    const parts = content?.parts ?? [];
    if (author === "user") branchTimes.clear();
    else activeAgent = actions.transferToAgent ?? author;
    const seconds = content?.role === "model" ? secondsBefore(event, branchTimes) : undefined;
    branchTimes.set(event.branch ?? "", event.timestamp);
    tokens += event.usageMetadata?.totalTokenCount ?? 0;
    artifactWrites += Object.keys(actions.artifactDelta).length;

    const made = parts.flatMap((part) => track(part, event, calls) ?? []);
    const said = parts.filter((part) => isSaid(part, event));
    if (said.length > 0 || made.length > 0 || hasNotes(event)) entries.push({ event, said, calls: made, seconds });
  }
  const unanswered = [...calls.values()].filter(({ response }) => response === undefined);
  const waiting = unanswered.filter(({ approval }) => approval === "waiting");
  activeAgent = waiting[0]?.agent ?? activeAgent;
  return { entries, changes: changesOf(events), waiting, unanswered, activeAgent, tokens, artifactWrites };
}

/** Beside a result, a link is to an image that the call saved, which is shown with the call. */
function isSaid(part: Part, { author }: WireEvent): boolean {
  return (
    !part.functionCall && !part.functionResponse && part.text?.trim() !== "" && (author === "user" || !linkOf(part))
  );
}

/** The files that a result of Python's lists. Another tool's `files`, or a hook's, may be anything. */
export function savedFilesOf(response: JsonObject | undefined): SavedFile[] {
  const listed = typeof response?.durationMs === "number" && Array.isArray(response.files) ? response.files : [];
  return (listed as (SavedFile | null)[]).filter(
    (file): file is SavedFile => typeof file?.name === "string" && typeof file.mimeType === "string",
  );
}

/** The artifacts that an event saved, apart from those that are shown as an attachment or with a call. */
export function otherSavesOf({ actions, author, content }: WireEvent): [name: string, version: number][] {
  const shown = (content?.parts ?? []).flatMap((part) => savedFilesOf(part.functionResponse?.response));
  const names = new Set(shown.map(({ name }) => name));
  return author === "user" ? [] : Object.entries(actions.artifactDelta).filter(([name]) => !names.has(name));
}

/** Whether the event has something to show beside its content. */
function hasNotes(event: WireEvent): boolean {
  const { actions, customMetadata, errorMessage } = event;
  const writes = Object.keys(actions.stateDelta).length + otherSavesOf(event).length;
  return Boolean(writes || actions.transferToAgent || customMetadata?.compaction || errorMessage);
}

/** Records what a part says about a call, and returns the call if the part makes one. */
function track(part: Part, { author, timestamp }: WireEvent, calls: Map<string, Call>): Call | undefined {
  const { functionCall: made, functionResponse: answer } = part;
  const subject = made ?? answer;
  if (!subject) return undefined;
  if (subject.name === CONFIRMATION) {
    const call = calls.get(subject.id.slice(CONFIRMATION_PREFIX.length));
    if (call && answer) {
      call.approval = answer.response.confirmed ? "approved" : "denied";
      call.startedAt = timestamp;
    } else if (call) {
      call.approval = "waiting";
      // A hook may have changed the arguments, and the user approves those that will run.
      call.args = (made?.args.originalFunctionCall as { args: JsonObject } | undefined)?.args ?? call.args;
    }
    return undefined;
  }
  if (made) {
    const call = { ...made, agent: author, startedAt: timestamp };
    calls.set(call.id, call);
    return call;
  }
  const call = calls.get(subject.id);
  if (call && answer) {
    call.response = answer.response;
    call.seconds = timestamp - call.startedAt;
    if (call.approval === "waiting") call.approval = "denied";
  }
  return undefined;
}

/** The time since the last event that this one followed from. Those of a parallel branch beside it do not count. */
function secondsBefore({ branch = "", timestamp }: WireEvent, times: ReadonlyMap<string, number>): number | undefined {
  const within = (inner: string, outer: string): boolean => outer === "" || `${inner}/`.startsWith(`${outer}/`);
  const related = [...times].filter(([other]) => within(branch, other) || within(other, branch));
  return related.length === 0 ? undefined : timestamp - Math.max(...related.map(([, time]) => time));
}

function changesOf(events: readonly WireEvent[]): StateChange[] {
  const values = new Map<string, Json>();
  return events.flatMap((event) =>
    Object.entries(event.actions.stateDelta).map(([key, after]) => {
      const before = values.get(key);
      values.set(key, after);
      return { event, key, before, after };
    }),
  );
}
