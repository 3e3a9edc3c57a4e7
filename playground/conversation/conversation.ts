import type { Part } from "../../runtime/core/content.js";
import { messageOf } from "../../runtime/core/error.js";
import type { JsonObject } from "../../runtime/core/json.js";
import { announceChange } from "../connection/feed.js";
import { cancelRun, NoAnswer, request, sessionsPath, startRun } from "../connection/requests.js";
import type { WireEvent, WireSession } from "../connection/wire.js";
import { timelineOf } from "../timeline/timeline.js";
import { answerParts, type Decisions, decisionsOn, recallDecisions, rememberDecisions } from "./decisions.js";
import { Draft } from "./draft.js";
import { LiveSession } from "./live-session.js";
import { partsOf, selfContained, unsentEvent } from "./message.js";
import { keyOf, remember } from "./remembered.js";
import type { SessionView } from "./session-view.js";

export interface Snapshot extends SessionView {
  /** Whether a turn is under way, or is being asked for. */
  readonly running: boolean;
  /** A message that is on its way, or waits for the session. */
  readonly unsent: WireEvent | undefined;
  readonly decisions: Decisions;
}

/** One session, and what the user does in it. Each turn is a background run, which goes on without the page. */
export class Conversation {
  readonly app: string;
  readonly id: string;
  readonly draft: Draft;
  snapshot: Snapshot;
  readonly #session: LiveSession;
  readonly #onChange: () => void;
  #asking: AbortController | undefined;
  #unsent: WireEvent | undefined;
  /** Why the last request failed. That of a message is forgotten if its run proves to be stored. */
  #failure: { readonly reason: string; readonly runId?: string | undefined } | undefined;

  constructor(app: string, id: string | undefined, onChange: () => void) {
    this.app = app;
    this.id = id ?? crypto.randomUUID();
    this.draft = new Draft(keyOf("draft", app, id));
    this.#onChange = onChange;
    this.#session = new LiveSession(app, this.id, id === undefined ? "new" : "loading", () => this.#update());
    this.snapshot = this.#takeSnapshot();
    void this.#settleDraft();
    void this.refresh();
  }

  refresh(): Promise<void> {
    return this.#session.refresh();
  }

  async setState(state: JsonObject): Promise<void> {
    const isNew = this.snapshot.phase === "new";
    const session = await (isNew
      ? request<WireSession>("POST", sessionsPath(this.app), { sessionId: this.id, state })
      : request<WireSession>("PATCH", sessionsPath(this.app, this.id), { stateDelta: state }));
    if (isNew) this.draft.moveTo(keyOf("draft", this.app, this.id));
    this.#session.adopt(session);
    announceChange(this.app, this.id);
  }

  /** Sends the draft. A message denies the calls that wait, so those that the user has approved run first. */
  send(): Promise<void> {
    const runId = crypto.randomUUID();
    const message = this.draft.take(runId);
    return this.#ask(async (signal) => {
      if (this.snapshot.phase === "new") await this.setState({});
      const parts = await partsOf(message);
      this.#unsent = unsentEvent(runId, parts);
      this.#update();
      if ([...this.#pause().decisions.values()].includes(true)) {
        await this.#answer(signal);
        await this.refresh();
      }
      await this.#start(runId, parts, signal);
    });
  }

  /**
   * Sends `parts` in place of an earlier message, and takes back all that followed it. It resolves once they are
   * stored, and a refusal takes nothing back. The draft stays as it is.
   */
  async replace(message: WireEvent, parts: readonly Part[]): Promise<void> {
    this.#failure = undefined;
    await this.#startInPlaceOf(message, parts, new AbortController().signal).finally(() => void this.refresh());
  }

  /** Takes a message back, and sends it again as it was. */
  retry(message: WireEvent): Promise<void> {
    return this.#ask((signal) => this.#startInPlaceOf(message, message.content?.parts ?? [], signal));
  }

  /** The answers go together once the last call is decided, so that the calls run together, as the model made them. */
  decide(callId: string, approved: boolean): void {
    rememberDecisions(this.#decisionsKey, new Map(this.snapshot.decisions).set(callId, approved));
    this.#update();
    if (this.#pause().isDecided) void this.#ask((signal) => this.#answer(signal));
    else announceChange(this.app, this.id);
  }

  /** Withdraws a request that still waits, and cancels the session's run. */
  async stop(): Promise<void> {
    const { runId } = this.snapshot;
    this.#asking?.abort();
    if (runId === undefined) return;
    this.#failure = undefined;
    await cancelRun(this.app, this.id, runId).catch((error: unknown) => {
      this.#failure = { reason: messageOf(error) };
    });
    this.#update();
  }

  async delete(): Promise<void> {
    await request("DELETE", sessionsPath(this.app, this.id));
    this.draft.forget();
    remember(this.#decisionsKey);
    announceChange(this.app, this.id);
  }

  async #ask(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    this.#asking = new AbortController();
    const { signal } = this.#asking;
    this.#failure = undefined;
    this.#update();
    try {
      await work(signal);
    } catch (error) {
      if (!signal.aborted) this.#failure = { reason: messageOf(error), runId: this.#unsent?.invocationId };
      this.#unsent = undefined;
    }
    this.#asking = undefined;
    this.#update();
    await this.refresh();
  }

  async #answer(signal: AbortSignal): Promise<void> {
    const { runId, decisions } = this.#pause();
    await this.#start(runId, answerParts(decisions), signal);
  }

  async #startInPlaceOf(message: WireEvent, parts: readonly Part[], signal: AbortSignal): Promise<void> {
    const artifacts = sessionsPath(this.app, this.id, "artifacts");
    try {
      const whole = await Promise.all(parts.map((part) => selfContained(part, artifacts)));
      await this.#start(crypto.randomUUID(), whole, signal, message.id);
    } catch (cause) {
      // If only its answer was lost, this very request has taken the message back.
      if (cause instanceof NoAnswer || !(await this.#session.isTakenBack(message).catch(() => false))) throw cause;
      throw new Error("This message was taken back, perhaps in another tab. Send it as a new message.", { cause });
    }
  }

  async #start(runId: string, parts: readonly Part[], signal: AbortSignal, replaces?: string): Promise<void> {
    try {
      await startRun({ appName: this.app, sessionId: this.id, runId, parts, replaces }, signal);
    } catch (error) {
      if (!signal.aborted) throw error;
      // A request that is withdrawn may have been stored all the same. If it was not, this fails for want of a run.
      await cancelRun(this.app, this.id, runId);
    }
    rememberDecisions(this.#decisionsKey, new Map());
    this.#session.expect(runId);
    announceChange(this.app, this.id);
  }

  #pause(): { runId: string; decisions: Decisions; isDecided: boolean } {
    const { waiting } = timelineOf(this.snapshot.events);
    const decisions = decisionsOn(waiting, this.snapshot.decisions);
    return { runId: waiting[0]?.runId ?? "", decisions, isDecided: decisions.size === waiting.length };
  }

  /** This page or an earlier one may have sent a message, and only the session says whether it arrived. */
  async #settleDraft(): Promise<void> {
    await this.draft.recalled;
    if (!this.#asking && this.snapshot.phase !== "loading")
      this.draft.settle((runId) => runId === this.snapshot.runId || this.#holdsRun(runId));
  }

  #holdsRun(runId: string): boolean {
    return this.#session.view.events.some(({ invocationId }) => invocationId === runId);
  }

  get #decisionsKey(): string {
    return keyOf("decisions", this.app, this.id);
  }

  #takeSnapshot(): Snapshot {
    const { view } = this.#session;
    return {
      ...view,
      running: this.#asking !== undefined || view.runId !== undefined,
      unsent: this.#unsent,
      decisions: recallDecisions(this.#decisionsKey),
      error: view.error ?? this.#failure?.reason,
    };
  }

  #update(): void {
    if (this.#unsent && this.#holdsRun(this.#unsent.invocationId)) this.#unsent = undefined;
    if (this.#failure?.runId && this.#holdsRun(this.#failure.runId)) this.#failure = undefined;
    this.snapshot = this.#takeSnapshot();
    void this.#settleDraft();
    this.#onChange();
  }
}
