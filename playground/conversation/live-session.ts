import { messageOf } from "../../runtime/core/error.js";
import type { JsonObject } from "../../runtime/core/json.js";
import { standingOnWire } from "../../runtime/server/protocols/adk/wire-rewinds.js";
import { followRun } from "../connection/feed.js";
import { devPath, NoAnswer, request, sessionsPath } from "../connection/requests.js";
import type { WireEvent, WireSession } from "../connection/wire.js";
import { rewindNotesIn } from "./rewind-notes.js";
import { type SessionView, withEvent } from "./session-view.js";

/** Keeps a view of one session up with the server, whoever started the turn that runs in it. */
export class LiveSession {
  view: SessionView;
  readonly #app: string;
  readonly #id: string;
  readonly #onChange: () => void;
  #reading: { readonly control: AbortController; readonly done: Promise<void> } | undefined;
  #frame = 0;

  constructor(app: string, id: string, phase: "new" | "loading", onChange: () => void) {
    this.#app = app;
    this.#id = id;
    this.#onChange = onChange;
    this.view = {
      phase,
      events: [],
      takenBack: [],
      partials: [],
      rewindNotes: [],
      state: {},
      runId: undefined,
      error: undefined,
    };
  }

  /** Reads the session anew, and follows its turn. It resolves once no turn is under way, or the reading has failed. */
  async refresh(): Promise<void> {
    if (this.view.phase === "new") return this.#readInheritedState();
    this.#reading?.control.abort();
    const control = new AbortController();
    this.#reading = { control, done: this.#read(control.signal) };
    // A later call takes the reading over.
    for (let awaited: unknown; awaited !== this.#reading; ) {
      awaited = this.#reading;
      await this.#reading.done;
    }
  }

  adopt({ events, state }: WireSession, runId?: string): void {
    const isOpen = ({ id }: WireEvent): boolean => runId !== undefined && !events.some((event) => event.id === id);
    const partials = this.view.partials.filter(isOpen);
    const standing = standingOnWire(events, (event) => event);
    const rewindNotes = rewindNotesIn(events, standing);
    const stands = new Set(standing);
    const takenBack = events.filter((event) => !stands.has(event));
    this.#show({ phase: "stored", events: standing, takenBack, partials, rewindNotes, state, runId, error: undefined });
  }

  /** Asks the server, since the view may be behind. */
  async isTakenBack({ id }: WireEvent): Promise<boolean> {
    const { events } = await request<WireSession>("GET", sessionsPath(this.#app, this.#id));
    return !standingOnWire(events, (event) => event).some((event) => event.id === id);
  }

  /** Notes a run that the server has just accepted. */
  expect(runId: string): void {
    this.#show({ ...this.view, runId });
  }

  /** A session that is not stored yet already has the `user:` and `app:` keys, and the defaults. */
  async #readInheritedState(): Promise<void> {
    const found = await request<JsonObject>("GET", devPath("state", this.#app)).then(
      (state) => ({ state, error: undefined }),
      (error: unknown) => (error instanceof NoAnswer ? {} : { error: messageOf(error) }),
    );
    if (this.view.phase === "new") this.#show({ ...this.view, ...found });
  }

  async #read(signal: AbortSignal): Promise<void> {
    const path = sessionsPath(this.#app, this.#id);
    const receive = (events: readonly WireEvent[], areFirst: boolean): void => {
      // Text that is still arriving is sent again from its start.
      const view = events.reduce(withEvent, areFirst ? { ...this.view, partials: [] } : this.view);
      if (events.every(({ partial }) => partial)) this.#showAtNextFrame(view);
      else this.#show(view);
    };
    try {
      for (;;) {
        // In this order, a run that ends in between is whole in the session that is read.
        const [run] = await request<{ runId: string }[]>("GET", `${path}/runs`, undefined, signal);
        const session = await request<WireSession>("GET", path, undefined, signal);
        this.adopt(session, run?.runId);
        if (!run) return;
        // The last events of a run, such as the reason that it failed, come only with the next reading.
        const after = session.events.at(-1)?.id;
        await followRun({ appName: this.#app, sessionId: this.#id, runId: run.runId, after }, signal, receive);
      }
    } catch (error) {
      // While the server is away, the page says so, and keeps what it has.
      if (signal.aborted || (error instanceof NoAnswer && this.view.phase === "stored")) return;
      this.#show({ ...this.view, phase: "unavailable", runId: undefined, error: messageOf(error) });
    }
  }

  /** Text arrives faster than a page can draw it. */
  #showAtNextFrame(view: SessionView): void {
    this.view = view;
    this.#frame ||= requestAnimationFrame(() => this.#show(this.view));
  }

  #show(view: SessionView): void {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.view = view;
    this.#onChange();
  }
}
