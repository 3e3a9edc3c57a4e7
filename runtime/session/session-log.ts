import { type Event, type InnerCallRecord, USER } from "../core/event.js";
import type { Json } from "../core/json.js";
import { scopeOf } from "../core/state.js";
import { callOfScope } from "../values/scopes.js";
import { History, type Viewpoint } from "./history/history.js";
import { accountOf } from "./history/inner-account.js";
import { Places } from "./history/places.js";
import { type LoggedCall, OpenCalls } from "./open-calls.js";
import { OpenMaps } from "./open-maps.js";
import { isRewind, mayOpenRun, withoutRewound } from "./standing-events.js";
import { DENIED, DENIED_IN_CODE, type NoResult, STOPPED } from "./unanswered.js";

/** A session's events, and all that follows from them. Between rewinds, each event is read once, as it is added. */
export class SessionLog {
  /** All of the events, as the store has them. */
  readonly stored: Event[] = [];
  /** Those that no rewind has taken back. Compactions and positions give indexes in this list. */
  readonly events: Event[] = [];
  /** The session's own keys. */
  readonly state = new Map<string, Json>();
  readonly places: Places = new Places(this.events);
  readonly openCalls = new OpenCalls();
  /** Those of the latest turn. */
  readonly openMaps = new OpenMaps();
  /** Long-running calls whose final result may still come. */
  readonly runningCalls = new Map<string, LoggedCall>();
  /** The calls that a person has approved or denied, in rewound runs too. */
  readonly confirmations = new Map<string, boolean>();
  readonly denialReasons = new Map<string, string>();
  /** The run of each of the user's messages, by its `messageId` and by the id of its event. */
  readonly messageRuns = new Map<string, string>();
  /** For each run, rewound ones too, the index in `stored` of its message. */
  readonly runStarts = new Map<string, number>();
  /** The durable run that has begun and not ended. It may be paused. */
  durableRun: { readonly id: string; readonly isBackground: boolean } | undefined;
  /** The latest rewind, until a run follows it. A crash may have come before its artifacts were removed. */
  unfinishedRewind: Event | undefined;
  /** The pause that the session is in. */
  pause: Event | undefined;
  /** The target of the last transfer that the conversation itself made, outside any branch, item or agent tool. */
  lastTransfer: string | undefined;
  /** The index of the user's latest message. */
  turnStart = 0;
  /** Whether any message gives a file by its address, which may be an artifact's. */
  hasLinks = false;
  /** The calls of agents as tools and of sandboxes, within which some call has been made. */
  readonly #withEffects = new Set<string>();
  /** The latest record of each inner call, by the id of the open call that it lies within, and then by its own. */
  readonly #innerCalls = new Map<string, Map<string, InnerCallRecord>>();
  readonly #histories = new Map<string, History>();

  /** The log with these events added. If one is a rewind, that is a new log, and this one stays as it was. */
  with(added: readonly Event[]): SessionLog {
    if (!added.some(isRewind)) {
      for (const event of added) this.add(event);
      return this;
    }
    const stored = [...this.stored, ...added];
    const log = new SessionLog();
    for (const event of withoutRewound(stored)) log.#read(event);
    for (const event of stored) log.#noteStored(event);
    return log;
  }

  /** Adds an event that is no rewind. */
  add(event: Event): void {
    this.#noteStored(event);
    this.#read(event);
  }

  #noteStored(event: Event): void {
    const { toolConfirmations, denialReasons } = event.actions;
    if (event.author === USER && event.content) this.runStarts.set(event.invocationId, this.stored.length);
    this.stored.push(event);
    for (const id in toolConfirmations) this.confirmations.set(id, toolConfirmations[id] === true);
    for (const id in denialReasons) this.denialReasons.set(id, denialReasons[id] ?? "");
    if (isRewind(event)) this.unfinishedRewind = event;
    else if (this.unfinishedRewind && mayOpenRun(event)) this.unfinishedRewind = undefined;
  }

  #read(event: Event): void {
    const { actions, content } = event;
    if (event.author === USER && content) {
      this.turnStart = this.events.length;
      this.openMaps.clear();
      this.messageRuns.set(event.id, event.invocationId);
      if (event.messageId !== undefined) this.messageRuns.set(event.messageId, event.invocationId);
    }
    this.events.push(event);
    // A rewind's delta only repeats what the events that stand give.
    if (isRewind(event)) return;
    this.openMaps.note(actions);
    for (const key in actions.stateDelta) {
      if (scopeOf(key) === "session") this.state.set(key, actions.stateDelta[key] ?? null);
    }
    for (const record of actions.innerCalls ?? []) this.#noteInner(record);
    for (const { functionCall: call, functionResponse: result, fileData } of content?.parts ?? []) {
      if (fileData) this.hasLinks = true;
      if (call) this.openCalls.open(call, event);
      if (result) this.#settle(result.id, event);
    }
    const { start, end } = actions.run ?? {};
    if (start) this.durableRun = { id: event.invocationId, isBackground: start.isBackground };
    else if (end && end !== "paused") this.durableRun = undefined;
    if (actions.requestedToolConfirmations) this.pause = event;
    if (actions.toolConfirmations) this.pause = undefined;
    if (actions.transferToAgent !== undefined && event.branch === undefined && event.isolationScope === undefined) {
      this.lastTransfer = actions.transferToAgent;
    }
  }

  /** The whole conversation from one agent's place. It is kept, so that a later turn reads only what is new. */
  historyOf(viewpoint: Viewpoint, resultBytes: number): History {
    const key = `${viewpoint.agentName}/${viewpoint.branch ?? ""}`;
    const history = this.#histories.get(key) ?? new History(this.places, viewpoint, resultBytes);
    this.#histories.set(key, history);
    return history;
  }

  /** Whether this open call is of an agent or of code that has made calls of its own, which may have taken effect. */
  hasEffectsBeneath(id: string): boolean {
    return this.#withEffects.has(id);
  }

  /** The inner calls that an open call has recorded, by id. */
  innerCallsOf(id: string): ReadonlyMap<string, InnerCallRecord> | undefined {
    return this.#innerCalls.get(id);
  }

  /** Tells a model of these inner calls. */
  accountOf(records: Iterable<InnerCallRecord>): string {
    return accountOf(records, (id) => this.hasEffectsBeneath(id));
  }

  /** What to say of an open call. `usual` says that it did not run, which is untrue of an agent that got halfway. */
  whyNoResult(id: string, usual: NoResult): NoResult {
    const said = usual.failure === "not_run" && this.hasEffectsBeneath(id) ? STOPPED : usual;
    const records = this.#innerCalls.get(id);
    if (!records) return said;
    const { message, failure } = usual === DENIED ? DENIED_IN_CODE : said;
    const doubt = failure === "lost" ? "\nIt may have made more in its last moments." : "";
    return { message: `${message}. ${this.accountOf(records.values())}${doubt}`, failure };
  }

  #noteInner(record: InnerCallRecord): void {
    const records = this.#innerCalls.get(record.within) ?? new Map<string, InnerCallRecord>();
    this.#innerCalls.set(record.within, records.set(record.id, record));
    this.#noteEffects(record.within);
    if (record.status === "ended") this.#withEffects.delete(record.id);
  }

  #noteEffects(scope: string | undefined): void {
    const id = scope === undefined ? undefined : callOfScope(scope);
    if (id === undefined || this.#withEffects.has(id)) return;
    this.#withEffects.add(id);
    this.#noteEffects(this.openCalls.get(id)?.event.isolationScope);
  }

  #settle(id: string, event: Event): void {
    if (event.actions.failedCalls?.[id] !== "not_run") this.#noteEffects(event.isolationScope);
    this.#withEffects.delete(id);
    this.#innerCalls.delete(id);
    const open = this.openCalls.get(id);
    this.openCalls.close(id);
    if (open && event.longRunningToolIds?.includes(id)) this.runningCalls.set(id, open);
    else this.runningCalls.delete(id);
  }
}
