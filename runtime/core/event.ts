import type { Content, FunctionCall } from "./content.js";
import type { ErrorKind } from "./error.js";
import type { Json, JsonObject } from "./json.js";
import type { FinishReason, Usage, WebSource } from "./llm.js";
import type { Position } from "./position.js";
import type { RunNote } from "./run.js";

/** What a tool or a custom agent can ask of the run. */
export interface Steering {
  transferToAgent?: string;
  /** Ends the innermost loop. */
  escalate?: boolean;
  /** Ends the agent's turn with this result, and no further model call. */
  skipSummarization?: boolean;
}

/** A call that waits for approval, with the arguments that it will run with. */
export interface PendingCall extends FunctionCall {
  agent: string;
}

/** Why a call's result is an error that the runtime wrote. */
export type CallFailure =
  /** A handler or a hook threw, so the message is not of the runtime's making. */
  | "threw"
  /** It failed a check, was denied, or was never started. It had no effect. */
  | "not_run"
  /** It was cancelled, ran out of time or gave a result that cannot be used. It may have taken effect. */
  | "unfinished"
  /** Its process died before the result was stored. It may have taken effect. */
  | "lost";

/** What the log holds of a call that a model's code made. A later record of the same id replaces an earlier one. */
export interface InnerCallRecord extends FunctionCall {
  /** The id of the model's call that runs the code. */
  readonly within: string;
  /** `waiting` is for approval, its own or that of a call beneath it. */
  readonly status: "running" | "waiting" | "ended";
  /** Set once it has ended, in the form of a model's result. Large values are cut, here and in `args`. */
  readonly response?: JsonObject;
  readonly failure?: CallFailure;
  /** Set if its tool changes nothing. */
  readonly onlyReads?: true | undefined;
  /** When it began, or went on after a pause, in seconds since the epoch. */
  readonly startedAt?: number | undefined;
  /** How long it ran from then. Set once it has ended. */
  readonly seconds?: number | undefined;
}

/** One change to the messages that came from the events at the indexes `from` up to, but not including, `before`. */
export type CompactionStep = { readonly from: number; readonly before: number } & (
  | /** Each result, text or file longer than `bytes` is cut to its start and its end, or to a note. */
  { readonly kind: "shorten"; readonly bytes: number }
  /** Calls and results are retold as plain text, and files become notes. */
  | { readonly kind: "flatten" }
  /** Each result, text or file becomes a note that the provider refused it. Calls stay. */
  | { readonly kind: "withhold" }
  /** `text` stands for them all: a summary, or a note that they are left out. */
  | { readonly kind: "replace"; readonly text: string }
);

/**
 * How its author sees the earlier events from here on. The events themselves stay as they are. Its indexes count no
 * event that had been rewound by then.
 */
export interface Compaction {
  /** The index of the request that was being answered, which no step changes. */
  readonly request: number;
  readonly steps: readonly CompactionStep[];
}

/** One item of one run of a map. Its events have an `isolationScope` that ends in `MAP/INDEX`. */
export interface MapItem {
  /** The id of that run. */
  readonly map: string;
  readonly index: number;
}

export interface EventActions extends Steering {
  stateDelta: JsonObject;
  /** The new version of each artifact that was saved. */
  artifactDelta: Record<string, number>;
  /** The stamp of each version in `artifactDelta`. Its number is used again after a deletion or a rewind. */
  artifactStamps?: Record<string, string>;
  /** The further versions of the artifacts that were saved more than once. */
  otherVersions?: { name: string; version: number; stamp?: string | undefined }[];
  deletedArtifacts?: string[];
  /** Keys that concurrent work changed in ways that cannot be merged. The later write stands. */
  stateConflicts?: string[];
  /** The calls among this event's results that failed, by id. */
  failedCalls?: Record<string, CallFailure>;
  /** How long each of the calls that were made together took, by id. A lone call takes the time between its events. */
  callSeconds?: Record<string, number>;
  /** The calls within which an inner call threw, so that their results may quote what it threw. */
  threwWithin?: string[];
  /** The inner calls that have begun or changed since the last such event. No model sees them. */
  innerCalls?: InnerCallRecord[];
  compaction?: Compaction;
  /** Set when the event's `output` is the value of a call or a map, and no model's. */
  givesValue?: boolean;
  /** A map begins, under a new id, with these items. */
  mapStart?: { map: string; items: Json[]; concurrency: number };
  /** The keys that items have written for themselves. The session's state does not get them. */
  itemSaves?: (MapItem & { key: string; value: Json })[];
  itemEnd?: MapItem & { result: Json };
  /** The id of a map whose items have all ended. The event's `output` lists their results. */
  mapEnd?: string;
  /** Set on a pause, and keyed by the ids of the calls that wait. */
  requestedToolConfirmations?: Record<string, PendingCall>;
  /** Set on a pause: where the run goes on, and the most scopes that it may then hold. */
  resume?: { position: Position; scopes?: readonly string[] };
  /** Set on what an `after_agent` hook says, which leaves the value of a step standing. */
  isAfterword?: boolean;
  /** The runtime's own, in a durable run. */
  run?: RunNote;
  /** Set on the event that answers a pause: whether each call was approved. */
  toolConfirmations?: Record<string, boolean>;
  /** What the user said of each call that this event denies. */
  denialReasons?: Record<string, string>;
  /** What a request's client asked to have kept with it. No model sees it. */
  clientData?: JsonObject;
  /** Set on a rewind, which takes back this run and the later ones. Its `stateDelta` gives the keys that change back. */
  rewindBeforeInvocationId?: string;
  /** The keys that a rewind leaves unset. Its `stateDelta` gives their defaults, or else `null`. */
  removedState?: string[];
  /** The versions of artifacts that a rewind removes. `stamp` is the latest one's, so that no later one is taken for it. */
  removedVersions?: { name: string; from: number; stamp: string }[];
  /** What models are told of all that a rewind could not undo. */
  rewindNote?: string;
}

export interface Event {
  readonly id: string;
  readonly invocationId: string;
  /** An agent's name, or `user`. */
  readonly author: string;
  /** Seconds since the epoch. */
  readonly timestamp: number;
  readonly content?: Content;
  /** The id that a client gave to this message of the user's. */
  readonly messageId?: string;
  /** A piece of streamed text. It is never stored, and a complete event of the same id follows. */
  readonly partial?: boolean;
  readonly actions: EventActions;
  /** The validated answer of an agent that declares an `output`, or the value of a call or a map. */
  readonly output?: Json;
  /** False on a reply that is no answer: one that is not whole, or that the agent was asked to correct. */
  readonly turnComplete?: boolean;
  /** The parallel branches that the author ran in, outermost first: `fan_out:news/sources:web`. */
  readonly branch?: string;
  /** Set when the author had a conversation of its own: as a tool, which makes it the id of the call, or as an item. */
  readonly isolationScope?: string;
  readonly longRunningToolIds?: readonly string[];
  readonly finishReason?: FinishReason;
  readonly usageMetadata?: Usage;
  /** The model that answered, as its provider names it. */
  readonly modelVersion?: string;
  /** What `web_search` found for this reply. */
  readonly sources?: readonly WebSource[];
  /** Set on a reply that was stopped or lost before its end. */
  readonly interrupted?: boolean;
  /** Set, with `errorMessage`, on the last event of a run that failed or was cancelled. */
  readonly errorCode?: ErrorKind | "cancelled";
  readonly errorMessage?: string;
}

/** An event as an agent writes it. The runtime adds the rest. */
export interface EventDraft {
  content?: Content;
  messageId?: string;
  partial?: boolean;
  actions?: Partial<EventActions>;
  output?: Json;
  turnComplete?: boolean;
  longRunningToolIds?: readonly string[];
  finishReason?: FinishReason;
  usageMetadata?: Usage;
  modelVersion?: string;
  sources?: readonly WebSource[];
  interrupted?: boolean;
  errorCode?: ErrorKind | "cancelled";
  errorMessage?: string;
}

export const USER = "user";

export function isAnswer({ content, partial, turnComplete }: Event): boolean {
  return (
    content?.role === "model" && !partial && turnComplete !== false && !content.parts.some((part) => part.functionCall)
  );
}

/** Whether the event ends an agent's turn towards the user. Each agent of a workflow gives one of its own. */
export function isFinalResponse(event: Event): boolean {
  return event.isolationScope === undefined && (isAnswer(event) || event.actions.skipSummarization === true);
}

/** Whether the event holds nothing but a durable run's own note, and so is for no reader. */
export function isOnlyRunNote({ actions, content, errorCode, usageMetadata, output }: Event): boolean {
  const { run, resume: _, stateDelta, artifactDelta, ...rest } = actions;
  if (!run || content || errorCode || usageMetadata || output !== undefined) return false;
  return Object.keys({ ...rest, ...stateDelta, ...artifactDelta }).length === 0;
}
