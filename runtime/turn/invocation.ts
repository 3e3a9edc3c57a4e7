import type { Agent } from "../core/agent.js";
import type { Content } from "../core/content.js";
import type { HeldSession, Locals } from "../core/context.js";
import type { Event, PendingCall } from "../core/event.js";
import type { OpenSession, SessionKey, Store } from "../core/store.js";
import { appendSettled, sharedKeysOf } from "../session/append.js";
import { PausedCode } from "../session/paused-code.js";
import type { SessionLog } from "../session/session-log.js";
import type { LiveState } from "../session/state/live-state.js";
import type { Spans } from "../tracing/spans.js";
import { secretsIn } from "../values/secrets/local-secrets.js";
import type { Durability } from "./durability.js";

/** Takes each event once it is committed. The run waits for the promise, so a slow reader holds it back. */
export type EventSink = (event: Event) => Promise<void> | undefined;

export interface InvocationSetup {
  readonly id: string;
  readonly key: SessionKey;
  readonly userContent: Content;
  readonly scopes: readonly string[] | undefined;
  readonly locals: Locals;
  readonly stream: boolean;
  readonly state: LiveState;
  readonly log: SessionLog;
  readonly store: Store;
  readonly session: OpenSession;
  /** The calls that waited when this run began. */
  readonly pending: Readonly<Record<string, PendingCall>>;
  readonly sink: EventSink;
  readonly durability?: Durability | undefined;
  /** Set when the run is traced. */
  readonly spans: Spans | undefined;
  /** Every agent of the runner, by name. */
  readonly agents: ReadonlyMap<string, Agent>;
}

/** One run of a session: what all of its agents share. */
export interface Invocation extends InvocationSetup {
  /** Once its attachments have been saved, it holds links in their places. */
  userContent: Content;
  ended: boolean;
  /** The places in which a model agent is running. */
  readonly speaking: Set<string>;
  /** What tools have asked `heldSession.atEnd` to do. */
  readonly atEnd: Map<object, () => Promise<void>>;
  readonly heldSession: HeldSession;
  readonly pausedCode: PausedCode;
  /** The values that no error in the log may hold. */
  secrets(): readonly string[];
  /** Stores the event and adds it to the log. Events are committed in the order of the calls. */
  commit(event: Event): Promise<void>;
  /** Takes in what other sessions have written to the `user:` and `app:` keys. */
  refreshSharedState(): Promise<void> | undefined;
}

/** Bounds how long one write can hold up other runs. */
const EVENTS_IN_A_WRITE = 32;

export function beginInvocation(setup: InvocationSetup): Invocation {
  const { session, state, log, store, agents, durability } = setup;
  const { incarnation, images } = session;
  const atEnd: Invocation["atEnd"] = new Map();
  /** The end of the queue in which the run uses its session's store. */
  let last: Promise<void> = Promise.resolve();
  /** A write that waits in the queue. Later events join it, so that branches and items share one wait for the disk. */
  let waiting: { readonly events: Event[]; readonly committed: Promise<void> } | undefined;
  /** A read that waits in the queue, and so will be fresh enough for whoever else asks. */
  let waitingRead: Promise<void> | undefined;
  return {
    ...setup,
    ended: false,
    speaking: new Set(),
    atEnd,
    pausedCode: new PausedCode(),
    heldSession: {
      incarnation,
      events: log.stored,
      standing: log.events,
      hasAgent: (name) => agents.has(name),
      images,
      bases: store.bases,
      atEnd: (key, work) => void atEnd.set(key, work),
      afterResult: (callId, callback) => durability?.afterResult(callId, callback),
    },
    secrets: () => [...[...agents.values()].flatMap((agent) => agent.secrets?.() ?? []), ...secretsIn(setup.locals)],
    commit(event) {
      durability?.prepare(event);
      const shared = sharedKeysOf(event);
      if (waiting && shared.length === 0 && waiting.events.length < EVENTS_IN_A_WRITE) {
        waiting.events.push(event);
        return waiting.committed;
      }
      const events = [event];
      // A failure stays in the queue: nothing may be stored after an event that was lost.
      last = last.then(async () => {
        if (waiting?.events === events) waiting = undefined;
        await (shared.length === 0 ? session.append(events) : appendSettled(session, state, event, shared));
        for (const stored of events) {
          log.add(stored);
          durability?.committed(stored);
        }
      });
      waiting = shared.length === 0 ? { events, committed: last } : undefined;
      return last;
    },
    refreshSharedState() {
      if (!state.mayShare || waitingRead) return waitingRead;
      const earlier = last;
      const refreshed = earlier.then(async () => {
        waitingRead = undefined;
        state.refresh(await session.readSharedChanges());
      });
      waitingRead = refreshed;
      // A read that fails has lost no event, so the queue goes on as it was.
      last = refreshed.catch(() => earlier);
      last.catch(() => {});
      return refreshed;
    },
  };
}
