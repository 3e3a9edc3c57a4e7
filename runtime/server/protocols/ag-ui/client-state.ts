import { createHash } from "node:crypto";
import { functionResponsesOf } from "../../../core/content.js";
import { type Event, USER } from "../../../core/event.js";
import type { Json, JsonObject } from "../../../core/json.js";
import { isShared, type StateSchema } from "../../../core/state.js";
import { compareText } from "../../../values/compare-text.js";
import { getOwn, isRecord, jsonEquals } from "../../../values/json.js";
import { messageIdOf } from "../conversation/conversation.js";
import type { PageMessage } from "../conversation/skim.js";
import { resultIdOf } from "./frames.js";

/**
 * One thread's keys that are marked `client: true`. A client sends back all of the state that it was shown, so only a
 * value that differs from that is a change of its own.
 */
export class ClientState {
  readonly #schema: StateSchema | undefined;
  readonly #events: readonly Event[];
  readonly #current: JsonObject;

  constructor(schema: StateSchema | undefined, events: readonly Event[], current: JsonObject) {
    this.#schema = schema;
    this.#events = events;
    this.#current = current;
  }

  /** `hasGoneBack` says that the client has dropped messages, and so may have seen more than those that it sends tell. */
  changesIn(sent: JsonObject, pageMessages: () => readonly PageMessage[], hasGoneBack: boolean): JsonObject {
    const differing = this.#ownOf(sent).filter(([key, value]) => !jsonEquals(value, getOwn(this.#current, key)));
    const wasShown = differing.length > 0 ? this.#shownBy(pageMessages(), hasGoneBack) : () => false;
    return Object.fromEntries(differing.filter(([key, value]) => !wasShown(key, value)));
  }

  /** For a request's event. Other sessions write `user:` and `app:` keys, so the log would not say what a run shows of them. */
  sharedDigests(written: JsonObject): JsonObject | undefined {
    const shared = this.#ownOf({ ...this.#current, ...written }).filter(([key]) => isShared(key));
    return shared.length > 0
      ? Object.fromEntries(shared.map(([key, value]) => [key, digestOf(key, value)]))
      : undefined;
  }

  /** For the last message of a reload, unless its id already tells that the client has the present state. */
  shownNoteFor(messageIds: readonly string[]): string | undefined {
    const own = this.#ownOf(this.#current);
    if (own.length === 0) return undefined;
    const wasShown = this.#shownBy(
      messageIds.map((id) => ({ id })),
      false,
    );
    return own.every((entry) => wasShown(...entry)) ? undefined : own.map((entry) => digestOf(...entry)).join(" ");
  }

  #ownOf(state: JsonObject): [string, Json][] {
    return Object.entries(state).filter(([key]) => isClientKey(this.#schema, key));
  }

  #shownBy(pageMessages: readonly PageMessage[], hasGoneBack: boolean): (key: string, value: Json) => boolean {
    const places = placesOfMessages(this.#events);
    const { id = "", shown } = pageMessages.findLast((message) => places.has(message.id ?? "")) ?? {};
    const seen = places.get(id);
    const noted = new Set(shown?.split(" "));
    if (seen === undefined || (shown !== undefined && !hasGoneBack))
      return (key, value) => noted.has(digestOf(key, value));
    const moments = lastMoments(this.#events, seen, hasGoneBack);
    return (key, value) => this.#digestsAt(moments, key).has(digestOf(key, value));
  }

  /** What the key held after each of these events. A rewind's delta gives the values that it puts back. */
  #digestsAt(moments: ReadonlySet<number>, key: string): Set<Json | undefined> {
    const digests = new Set<Json | undefined>();
    let digest: Json | undefined = digestOf(key, getOwn(this.#schema, key)?.schema.default);
    for (const [index, { actions }] of this.#events.entries()) {
      const { stateDelta, clientData } = actions;
      if (Object.hasOwn(stateDelta, key)) digest = digestOf(key, stateDelta[key]);
      else if (isRecord(clientData?.shown)) digest = getOwn(clientData.shown, key) ?? digest;
      if (moments.has(index)) digests.add(digest);
    }
    return digests;
  }
}

export function isClientKey(schema: StateSchema | undefined, key: string): boolean {
  return getOwn(schema, key)?.client === true;
}

/** The index of the event that brought each message, by the id that a client has for it. */
function placesOfMessages(events: readonly Event[]): Map<string, number> {
  const places = new Map<string, number>();
  for (const [index, event] of events.entries()) {
    places.set(messageIdOf(event), index);
    for (const { id } of functionResponsesOf(event.content)) places.set(resultIdOf(id), index);
  }
  return places;
}

/** The events after which a client that has had the event `seen` may have stopped hearing of the state. */
function lastMoments(events: readonly Event[], seen: number, hasGoneBack: boolean): Set<number> {
  const moments = new Set<number>();
  for (let start = seen, at = seen; at < events.length; at++) {
    if ((events[at + 1]?.author ?? USER) !== USER) continue;
    // A client that aborts a run misses an unknown part of it.
    for (let moment = events[at]?.errorCode === "cancelled" ? start : at; moment <= at; moment++) moments.add(moment);
    if (!hasGoneBack) break;
    start = at + 1;
  }
  return moments;
}

function digestOf(key: string, value: unknown): string {
  const sorted = (_: string, inner: unknown): unknown =>
    isRecord(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => compareText(a, b))) : inner;
  return createHash("sha256")
    .update(JSON.stringify([key, value], sorted))
    .digest("base64url")
    .slice(0, 12);
}
