import type { Part } from "../../runtime/core/content.js";
import type { Json } from "../../runtime/core/json.js";
import type { ModelCallRecord } from "../../runtime/core/usage.js";
import { savedFilesOf } from "../../runtime/sandbox/results/code-result.js";
import { linkOf } from "../../runtime/values/artifact-link.js";
import { callOfScope } from "../../runtime/values/scopes.js";
import type { WireEvent } from "../connection/wire.js";
import { type Call, Calls, type Entry } from "./calls.js";
import { type Saves, savesIn } from "./saves.js";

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
  readonly saves: Saves;
  /** The id of the latest event that saved an artifact. */
  readonly lastSave: string | undefined;
}

export function timelineOf(events: readonly WireEvent[]): Timeline {
  const entries: Entry[] = [];
  const calls = new Calls();
  const branchTimes = new Map<string, number>();
  const stopped = new Set(events.filter(isCancellation).map(({ invocationId }) => invocationId));
  const rejected = new Set<string>();
  let latestRun: string | undefined;
  let activeAgent: string | undefined;
  let lastSave: string | undefined;
  for (const event of events) {
    const { actions, author, content } = event;
    const parts = content?.parts ?? [];
    if (author === "user") latestRun = event.invocationId;
    // A message ends a run that is paused, which the denial of its calls shows already.
    if (isCancellation(event) && event.invocationId !== latestRun) continue;
    if (author === "user") branchTimes.clear();
    else activeAgent = actions.transferToAgent ?? author;
    const seconds = content?.role === "model" ? secondsBefore(event, branchTimes) : undefined;
    branchTimes.set(event.branch ?? "", event.timestamp);
    if (Object.keys(actions.artifactDelta).length > 0) lastSave = event.id;

    const made = calls.track(event);
    const said = parts.filter((part) => isSaid(part, event));
    const list = calls.entriesBeneath(event.isolationScope && callOfScope(event.isolationScope)) ?? entries;
    if (calls.keepWrites(event)) continue;
    const isStopped = event.interrupted === true && stopped.has(event.invocationId);
    const speaker = [event.invocationId, author, event.branch, event.isolationScope].join();
    const isCorrection =
      content !== undefined && rejected.delete(speaker) && content.role === "user" && said.length > 0;
    if (event.turnComplete === false) rejected.add(speaker);
    if (said.length > 0 || made.length > 0 || hasNotes(event))
      list.push({ event, said, calls: made, seconds, isStopped, isCorrection });
  }
  const unanswered = calls.unanswered();
  const waiting = unanswered.filter(({ approval }) => approval === "waiting");
  activeAgent = waiting[0]?.agent ?? activeAgent;
  return {
    entries,
    changes: changesOf(events),
    waiting,
    unanswered,
    activeAgent,
    saves: savesIn(events),
    lastSave,
  };
}

export function isCancellation({ errorCode }: WireEvent): boolean {
  return errorCode === "cancelled";
}

/** On the wire, an event's cost and its count of calls lie apart from its tokens. */
export function callRecordOf(event: WireEvent): ModelCallRecord {
  const { cost, modelCalls = 1 } = event.customMetadata ?? {};
  if (cost === undefined && modelCalls === 1) return event;
  return { usageMetadata: { ...event.usageMetadata, modelCalls, ...(cost !== undefined && { cost }) } };
}

/** Beside a result, a link is to an image that the call saved, which is shown with the call. */
function isSaid(part: Part, { author }: WireEvent): boolean {
  return (
    !part.functionCall && !part.functionResponse && part.text?.trim() !== "" && (author === "user" || !linkOf(part))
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
