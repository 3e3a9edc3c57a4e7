import type { Part } from "../../runtime/core/content.js";
import type { JsonObject } from "../../runtime/core/json.js";
import { CONFIRMATION, CONFIRMATION_PREFIX } from "../../runtime/server/adk/to-wire.js";
import { standingOnWire } from "../../runtime/server/adk/wire-rewinds.js";
import { messageOf, request, sessionsPath, streamTurn, type WireEvent, type WireSession } from "./server.js";

export interface Snapshot {
  /** A `draft` is stored by its first message or its first state. */
  readonly phase: "draft" | "loading" | "unavailable" | "stored";
  /** Those that no rewind has taken back. */
  readonly events: readonly WireEvent[];
  /** Text that is still arriving: one event for each agent that is speaking. */
  readonly partials: readonly WireEvent[];
  readonly state: JsonObject;
  readonly running: boolean;
  readonly stopped: boolean;
  readonly error: string | undefined;
}

/** One session, and the turn that runs in it. It outlives its view, so a turn goes on while another is shown. */
export class Conversation {
  readonly app: string;
  readonly id: string;
  snapshot: Snapshot;
  readonly #onChange: () => void;
  #turn: AbortController | undefined;

  constructor(app: string, id: string | undefined, onChange: () => void) {
    this.app = app;
    this.id = id ?? crypto.randomUUID();
    this.#onChange = onChange;
    const phase = id === undefined ? "draft" : "loading";
    this.snapshot = { phase, events: [], partials: [], state: {}, running: false, stopped: false, error: undefined };
    if (id !== undefined) void this.load();
  }

  async load(): Promise<void> {
    try {
      this.#adopt(await this.#read(false), { error: undefined });
    } catch (error) {
      this.#update({ phase: "unavailable", error: messageOf(error) });
    }
  }

  async setState(state: JsonObject): Promise<void> {
    const saved =
      this.snapshot.phase === "draft"
        ? request<WireSession>("POST", sessionsPath(this.app), { sessionId: this.id, state })
        : request<WireSession>("PATCH", sessionsPath(this.app, this.id), { stateDelta: state });
    this.#adopt(await saved);
  }

  /** Runs a turn, and resolves to whether the session kept the message. */
  async send(parts: Part[]): Promise<boolean> {
    this.#turn = new AbortController();
    const { signal } = this.#turn;
    let before = this.snapshot.events;
    let answered = false;
    let error: string | undefined;
    this.#update({ running: true, stopped: false, error });
    try {
      if (this.snapshot.phase === "draft") await this.setState({});
      before = this.snapshot.events;
      this.#update({ events: [...before, unsent(parts)] });
      const onEvent = (event: WireEvent): void => {
        answered = true;
        this.#receive(event);
      };
      await streamTurn({ appName: this.app, sessionId: this.id, parts, signal, onEvent });
    } catch (failure) {
      if (!signal.aborted) error = messageOf(failure);
    }
    // The stored log is the truth: it has the user's own event, and whatever a failed turn left.
    const stored = await this.#read(answered && signal.aborted).catch(() => undefined);
    const last = stored?.events.at(-1);
    const isReasonStored = last?.errorMessage !== undefined && last.id !== before.at(-1)?.id;
    const ending = { running: false, partials: [], stopped: signal.aborted, error: isReasonStored ? undefined : error };
    if (stored) this.#adopt(stored, ending);
    else this.#update(answered ? ending : { ...ending, events: before });
    return this.snapshot.events.at(-1)?.id !== before.at(-1)?.id;
  }

  answer(decisions: ReadonlyMap<string, boolean>): Promise<boolean> {
    return this.send(
      [...decisions].map(([id, confirmed]) => ({
        functionResponse: { id: CONFIRMATION_PREFIX + id, name: CONFIRMATION, response: { confirmed } },
      })),
    );
  }

  stop(): void {
    this.#turn?.abort();
  }

  /** A run that was stopped is still storing what it had. An empty change of state waits for that, as a `GET` does not. */
  #read(afterRun: boolean): Promise<WireSession> {
    const path = sessionsPath(this.app, this.id);
    return afterRun ? request("PATCH", path, { stateDelta: {} }) : request("GET", path);
  }

  #receive(event: WireEvent): void {
    const { events, partials, state } = this.snapshot;
    if (event.partial) {
      const known = partials.some(({ id }) => id === event.id);
      const grow = (held: WireEvent): WireEvent => (held.id === event.id ? joined(held, event) : held);
      this.#update({ partials: known ? partials.map(grow) : [...partials, event] });
      return;
    }
    this.#update({
      events: [...events.filter(({ id }) => event.author !== "user" || id !== UNSENT), event],
      partials: partials.filter(({ id }) => id !== event.id),
      state: { ...state, ...event.actions.stateDelta },
    });
  }

  #adopt({ events, state }: WireSession, rest?: Partial<Snapshot>): void {
    this.#update({ phase: "stored", events: standingOnWire(events, (event) => event), state, ...rest });
  }

  #update(change: Partial<Snapshot>): void {
    this.snapshot = { ...this.snapshot, ...change };
    this.#onChange();
  }
}

const UNSENT = "unsent";

function unsent(parts: Part[]): WireEvent {
  return {
    id: UNSENT,
    invocationId: UNSENT,
    author: "user",
    timestamp: Date.now() / 1000,
    content: { role: "user", parts },
    actions: { stateDelta: {}, artifactDelta: {} },
  };
}

function joined(held: WireEvent, piece: WireEvent): WireEvent {
  const parts = [...(held.content?.parts ?? [])];
  for (const part of piece.content?.parts ?? []) {
    const last = parts.at(-1);
    if (last?.text !== undefined && part.text !== undefined && !last.thought === !part.thought) {
      parts[parts.length - 1] = { ...last, text: last.text + part.text };
    } else parts.push(part);
  }
  return { ...held, content: { role: "model", parts } };
}
