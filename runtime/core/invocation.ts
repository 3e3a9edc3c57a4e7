import { randomUUID } from "node:crypto";
import type { Content } from "./content.js";
import type { Event, EventActions, EventDraft, PendingCall } from "./event.js";
import type { Viewpoint } from "./history.js";
import type { SessionLog } from "./session-log.js";
import type { LiveState } from "./state.js";
import type { OpenSession, SessionKey, Store } from "./store.js";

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
  /** Stores the event and adds it to the log. Events are committed in the order of the calls. */
  commit(event: Event): Promise<void>;
}

/** Where a tool's context holds its invocation, for the runtime's own tools. */
export const INVOCATION: unique symbol = Symbol.for("adk-gen.invocation");

/** `undefined` for a call that no runner made. */
export function invocationOf(ctx: object): Invocation | undefined {
  return Reflect.get(ctx, INVOCATION);
}

export function beginInvocation(setup: InvocationSetup): Invocation {
  let last: Promise<void> = Promise.resolve();
  return {
    ...setup,
    ended: false,
    speaking: new Set(),
    atEnd: new Map(),
    commit(event) {
      // A failure stays in the chain: nothing may be stored after an event that was lost.
      last = last.then(() => setup.session.append([event])).then(() => setup.log.add(event));
      return last;
    },
  };
}

export function emptyActions(): EventActions {
  return { stateDelta: {}, artifactDelta: {} };
}

export function createEvent(
  invocationId: string,
  author: Viewpoint,
  draft: EventDraft,
  actions: EventActions,
  id: string = randomUUID(),
): Event {
  const event: { -readonly [K in keyof Event]: Event[K] } = {
    id,
    invocationId,
    author: author.agentName,
    timestamp: Date.now() / 1000,
    ...draft,
    actions,
  };
  if (author.branch !== undefined) event.branch = author.branch;
  if (author.isolationScope !== undefined) event.isolationScope = author.isolationScope;
  return event;
}
