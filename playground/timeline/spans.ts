import type { ModelCall } from "../../cli/dev/api.js";
import { codeResultOf } from "../../runtime/sandbox/results/code-result.js";
import type { WireEvent } from "../connection/wire.js";
import { type Call, type Entry, hasFailed } from "./calls.js";
import { type Pause, pausesOf, workTime } from "./pauses.js";
import type { Turn } from "./turns.js";

/** One piece of a turn's work, or a group of them. Its times are in seconds, and leave out the turn's pauses. */
export interface Span {
  /** Differs among the spans of one parent, and stays as the turn goes on. */
  readonly id: string;
  readonly kind: "model" | "call" | "branch" | "map" | "item" | "batch";
  readonly name: string;
  readonly start: number;
  /** Unset until it has ended. A group ends with the last of its spans that has. */
  readonly end: number | undefined;
  readonly children: readonly Span[];
  readonly hasFailed: boolean;
  readonly modelCall?: ModelCall;
}

interface Place {
  readonly branch?: string | undefined;
  readonly isolationScope?: string | undefined;
}

/** A span while it is built. Its children are by id. */
interface Node
  extends Partial<Pick<Span, "start" | "end" | "hasFailed" | "modelCall">>,
    Pick<Span, "id" | "kind" | "name"> {
  readonly beneath: Map<string, Node>;
}

/** A span has at most this many children. More are gathered in batches, of a power of ten each. */
const MAX_CHILDREN = 25;

/** The step of the clock that gave the times. */
const CLOCK_SECONDS = 0.001;

/** A turn's calls and model calls, as a tree of the calls, branches and items that they ran in. */
export function spansOf(
  { invocationId, events }: Turn,
  entries: readonly Entry[],
  modelCalls: readonly ModelCall[],
): Span[] {
  const indexes = new Map(events.map(({ id }, index) => [id, index]));
  const indexOf = (eventId = ""): number => indexes.get(eventId) ?? events.length;
  const placed: [Node, Place, order: number][] = [];
  const calls = new Map<string, [Node, Place]>();
  const pauses = pausesOf(events);
  const resumedEnds = endsAfterPauses(events, pauses);
  const mapNames = namesOfMaps(events);
  const addCall = (call: Call, place: Place): Node => {
    const { id, name, startedAt: start, seconds, response, approval } = call;
    const ownEnd = seconds === undefined ? undefined : start + (approval === "denied" ? 0 : seconds);
    const end = (call.holdsApproval ? resumedEnds.get(id) : undefined) ?? ownEnd;
    const beneath = new Map(call.inner.map((inner) => [inner.id, addCall(inner, place)]));
    const failed = hasFailed(call, codeResultOf(response));
    const node: Node = { id, kind: "call", name, start, end, hasFailed: failed, beneath };
    calls.set(id, [node, place]);
    addEntries(call.entries);
    return node;
  };
  const addEntries = (some: readonly Entry[]): void => {
    for (const { event, calls } of some)
      for (const call of calls) placed.push([addCall(call, event), event, indexOf(event.id)]);
  };
  addEntries(entries.filter(({ event }) => event.invocationId === invocationId));
  for (const modelCall of modelCalls) placed.push([nodeOf(modelCall), modelCall, indexOf(modelCall.after) + 0.5]);
  // Spans that begin at one instant keep the order of the log.
  placed.sort(([, , a], [, , b]) => a - b);

  const root = new Map<string, Node>();
  const mapDepths = branchDepthsOfMaps(placed.map(([, place]) => place));
  for (const [node, place] of placed) {
    const { callId, items } = partsOfScope(place);
    const [call, callPlace = {}] = calls.get(callId ?? "") ?? [];
    const branches = branchesOf(place);
    let level = call?.beneath ?? root;
    let depth = branchesOf(callPlace).length;
    const enter = (kind: Span["kind"], id: string, name: string): void => {
      const group = level.get(id) ?? { id, kind, name, beneath: new Map() };
      level.set(id, group);
      level = group.beneath;
    };
    const enterBranches = (until: number): void => {
      for (const branch of branches.slice(depth, until)) enter("branch", branch, branch.replace(":", " › "));
      depth = Math.max(depth, until);
    };
    for (const [map, index] of items) {
      enterBranches(mapDepths.get(map) ?? 0);
      enter("map", map, mapNames.get(map) ?? "map");
      enter("item", index, `item ${index}`);
    }
    enterBranches(branches.length);
    level.set(node.id, node);
  }
  return finished(root, pauses);
}

/** Calls that go on together after a pause are timed from its end. This gives the end of each, by its id. */
function endsAfterPauses(events: readonly WireEvent[], pauses: readonly Pause[]): Map<string, number> {
  const ends = new Map<string, number>();
  for (const { timestamp, customMetadata } of events) {
    for (const [id, seconds] of Object.entries(customMetadata?.callSeconds ?? {})) {
      const resumed = pauses.findLast(({ end }) => end !== undefined && end <= timestamp)?.end;
      if (resumed !== undefined) ends.set(id, resumed + seconds);
    }
  }
  return ends;
}

function namesOfMaps(events: readonly WireEvent[]): Map<string, string> {
  const names = new Map<string, string>();
  for (const { author, customMetadata: { mapStart } = {} } of events)
    if (mapStart) names.set(mapStart.map, `${author}, map of ${mapStart.itemCount.toLocaleString("en")}`);
  return names;
}

function nodeOf(modelCall: ModelCall): Node {
  const { index, agent: name, startedAt: start, seconds, error } = modelCall;
  const end = seconds === undefined ? undefined : start + seconds;
  return {
    id: `model ${index}`,
    kind: "model",
    name,
    start,
    end,
    hasFailed: error !== undefined,
    modelCall,
    beneath: new Map(),
  };
}

function branchesOf({ branch }: Place): string[] {
  return branch?.split("/") ?? [];
}

/** A scope is a call's id, if it lies beneath a call, and then a map's id and an index for each item that it lies in. */
function partsOfScope({ isolationScope }: Place): { callId: string | undefined; items: [string, string][] } {
  const parts = isolationScope?.split("/") ?? [];
  const callId = parts.length % 2 === 1 ? parts.shift() : undefined;
  return { callId, items: parts.flatMap((map, at) => (at % 2 === 0 ? [[map, parts[at + 1] ?? ""]] : [])) };
}

/** How many branches each map lies in, which are those that all of its work has in common. */
function branchDepthsOfMaps(places: readonly Place[]): Map<string, number> {
  const common = new Map<string, string[]>();
  for (const place of places) {
    const branches = branchesOf(place);
    for (const [map] of partsOfScope(place).items) {
      const held = common.get(map) ?? branches;
      const parting = held.findIndex((branch, at) => branch !== branches[at]);
      common.set(map, parting < 0 ? held : held.slice(0, parting));
    }
  }
  return new Map([...common].map(([map, { length }]) => [map, length]));
}

function finished(level: ReadonlyMap<string, Node>, pauses: readonly Pause[]): Span[] {
  const spans = [...level.values()].map(({ beneath, ...node }): Span => {
    const children = finished(beneath, pauses);
    const extent = extentOf(children);
    if (node.start === undefined) return { ...node, ...extent, children };
    // An inner call's record keeps only its latest start, and what lies beneath it may have begun before a pause.
    const start = Math.min(workTime(node.start, pauses), extent.start);
    const end = node.end === undefined ? undefined : workTime(node.end, pauses);
    return { ...extent, ...node, start, end, children };
  });
  return batched(spans.sort((a, b) => (a.kind === "item" ? Number(a.id) - Number(b.id) : a.start - b.start)));
}

function batched(spans: Span[]): Span[] {
  if (spans.length <= MAX_CHILDREN) return spans;
  const size = 10 ** Math.ceil(Math.log10(spans.length / MAX_CHILDREN));
  return Array.from({ length: Math.ceil(spans.length / size) }, (_, index) => {
    const from = index * size;
    const some = spans.slice(from, from + size);
    const name =
      some[0]?.kind === "item" ? `items ${some[0].id}–${some.at(-1)?.id}` : `steps ${from + 1}–${from + some.length}`;
    return { id: `${size} from ${from}`, kind: "batch", name, children: batched(some), ...extentOf(some) };
  });
}

export function extentOf(spans: readonly Span[]): Pick<Span, "start" | "end" | "hasFailed"> {
  const ends = spans.flatMap(({ end }) => end ?? []);
  return {
    start: Math.min(...spans.map(({ start }) => start)),
    end: ends.length > 0 ? Math.max(...ends) : undefined,
    hasFailed: spans.some((span) => span.hasFailed),
  };
}

export function isGroup({ kind }: Span): boolean {
  return kind !== "model" && kind !== "call";
}

/** The calls that a span stands for, in as few rows as keep apart those that overlap. */
export function lanesOf(span: Span): Span[][] {
  const workOf = (one: Span): Span[] => (isGroup(one) ? one.children.flatMap(workOf) : [one]);
  const lanes: Span[][] = [];
  for (const work of workOf(span).sort((a, b) => a.start - b.start)) {
    const free = lanes.find((lane) => (lane.at(-1)?.end ?? Number.POSITIVE_INFINITY) - work.start < CLOCK_SECONDS / 2);
    if (free) free.push(work);
    else lanes.push([work]);
  }
  return lanes;
}
