import type { Content } from "../core/content.js";
import type { HeldSession } from "../core/context.js";
import type { Event, PendingCall } from "../core/event.js";
import type { OpenSession, SessionKey, Store } from "../core/store.js";
import type { LiveState } from "../session/live-state.js";
import type { SessionLog } from "../session/session-log.js";

/** Takes each event once it is committed. The run waits for the promise, so a slow reader holds it back. */
export type EventSink = (event: Event) => Promise<void> | undefined;

export interface InvocationSetup {
  readonly id: string;
  readonly key: SessionKey;
  readonly userContent: Content;
  readonly scopes: readonly string[] | undefined;
  readonly stream: boolean;
  readonly state: LiveState;
  readonly log: SessionLog;
  readonly store: Store;
  readonly session: OpenSession;
  /** The calls that waited when this run began. */
  readonly pending: Readonly<Record<string, PendingCall>>;
  readonly sink: EventSink;
}

/** One run of a session: what all of its agents share. */
export interface Invocation extends InvocationSetup {
  ended: boolean;
  /** The places in which a model agent is running. */
  readonly speaking: Set<string>;
  /** Work to do once the turn has ended, however it ends, while the session is still held. Each key is one piece. */
  readonly atEnd: Map<object, () => Promise<void>>;
  readonly heldSession: HeldSession;
  /** Stores the event and adds it to the log. Events are committed in the order of the calls. */
  commit(event: Event): Promise<void>;
}

export function beginInvocation(setup: InvocationSetup): Invocation {
  let last: Promise<void> = Promise.resolve();
  const atEnd: Invocation["atEnd"] = new Map();
  const { incarnation, images } = setup.session;
  return {
    ...setup,
    ended: false,
    speaking: new Set(),
    atEnd,
    heldSession: {
      incarnation,
      events: setup.log.events,
      images,
      bases: setup.store.bases,
      atEnd: (key, work) => void atEnd.set(key, work),
    },
    commit(event) {
      // A failure stays in the chain: nothing may be stored after an event that was lost.
      last = last.then(() => setup.session.append([event])).then(() => setup.log.add(event));
      return last;
    },
  };
}
