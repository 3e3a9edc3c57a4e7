import type { Agent } from "../../core/agent.js";
import { AdkError, refusal } from "../../core/error.js";
import { type Event, type EventActions, USER } from "../../core/event.js";
import type { StateSchema } from "../../core/state.js";
import type { OpenSession, SessionKey, Store } from "../../core/store.js";
import { getOwn, jsonEquals, setOwn } from "../../values/json.js";
import { memoryEntriesOf } from "../memory-entries.js";
import { createEvent } from "../new-event.js";
import { PausedCode } from "../paused-code.js";
import type { SessionLog } from "../session-log.js";
import { mayOpenRun } from "../standing-events.js";
import { ArtifactChanges } from "./artifact-changes.js";
import { noteOn } from "./note.js";

/** A session that is held, and the app that it belongs to. */
export interface RewindSetting {
  readonly key: SessionKey;
  readonly store: Store;
  readonly session: OpenSession;
  readonly schema: StateSchema | undefined;
  readonly agents: ReadonlyMap<string, Agent>;
}

/** A rewind that is not stored yet. */
export interface Rewind {
  readonly event: Event;
  /** The log as it is once the event is stored. */
  readonly log: SessionLog;
  /** Stores the event. `finishRewind` must follow. */
  commit(): Promise<void>;
}

/** Works out a rewind to before the run `target`, or refuses it. Nothing is written. `invocationId` is for its event. */
export async function planRewind(
  setting: RewindSetting,
  before: SessionLog,
  target: string,
  invocationId: string,
): Promise<Rewind> {
  const { key, store, session, schema, agents } = setting;
  checkTarget(before, target);
  if (!store.memory.remove || !store.artifacts.removeVersions)
    throw new AdkError("config", "to rewind, a store needs memory.remove and artifacts.removeVersions");
  const author = { agentName: USER, branch: undefined, isolationScope: undefined };
  const event = createEvent(invocationId, author, { actions: { rewindBeforeInvocationId: target } });
  const log = before.with([event]);
  const standing = new Set(log.events);
  const taken = before.events.filter((earlier) => !standing.has(earlier));
  const artifacts = new ArtifactChanges(taken);
  const removed = await artifacts.versionsToRemove(store.artifacts, key);
  const note = noteOn(taken, artifacts, agents);
  recordState(event.actions, before, log, schema);
  if (removed.length > 0) event.actions.removedVersions = removed;
  if (note !== undefined) event.actions.rewindNote = note;
  const commit = async (): Promise<void> => {
    // Memory goes first, because other sessions search it and would not finish a rewind that a crash has cut short.
    await store.memory.remove?.(key, memoryEntriesOf(taken, key.sessionId));
    await session.append([event]);
  };
  return { event, log, commit };
}

/** Removes the artifacts and the paused code that the log's latest rewind has taken back. It can be repeated. */
export async function finishRewind({ key, store, session }: RewindSetting, log: SessionLog): Promise<void> {
  const removed = log.unfinishedRewind?.actions.removedVersions ?? [];
  const latest = removed.length > 0 ? await store.artifacts.latest(key) : [];
  const stamps = new Map(latest.map(({ name, stamp }) => [name, stamp]));
  for (const { name, from, stamp } of removed)
    if (stamps.get(name) === stamp) await store.artifacts.removeVersions?.(key, name, from);

  const pause = log.stored.findLast(({ actions }) => actions.resume ?? actions.toolConfirmations);
  const code = new PausedCode();
  code.standAt(pause?.actions.resume?.position);
  await code.discardEnded(session.images, log.openCalls);
}

function checkTarget(log: SessionLog, target: string): void {
  const opensTarget = (event: Event): boolean => event.invocationId === target && mayOpenRun(event);
  if (log.events.some(opensTarget)) return;
  const problem = log.stored.some(opensTarget)
    ? `the run ${JSON.stringify(target)} has already been rewound`
    : `this session has no run with the id ${JSON.stringify(target)}`;
  throw refusal(new AdkError("session", problem));
}

/** The log needs no delta, but clients and a store's list of sessions follow the state by them. */
function recordState(actions: EventActions, before: SessionLog, after: SessionLog, schema?: StateSchema): void {
  const removed: string[] = [];
  for (const [name, value] of before.state) {
    if (!after.state.has(name)) {
      removed.push(name);
      setOwn(actions.stateDelta, name, getOwn(schema, name)?.schema.default ?? null);
    } else if (!jsonEquals(value, after.state.get(name))) {
      setOwn(actions.stateDelta, name, after.state.get(name) ?? null);
    }
  }
  if (removed.length > 0) actions.removedState = removed;
}
