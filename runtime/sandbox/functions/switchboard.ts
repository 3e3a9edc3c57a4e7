import { setMaxListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import { AdkError } from "../../core/error.js";
import { describeSize, LONGEST_TIMER_MS } from "../../values/units.js";
import type { FunctionService } from "../engine.js";
import { type ExchangeAnswer, type FunctionReply, type GuestCall, LONE, readExchange } from "./exchange.js";
import type { FunctionCaller } from "./host-functions.js";

const RUNNING_CALLS = 64;
/** No further call starts while the code has this many replies yet to take. */
const UNREAD_REPLIES = 1024;
/** What the arguments of the calls that have no reply yet may take, all together. */
const OUTSTANDING_BYTES = 64 * 2 ** 20;
const CALL_OVERHEAD_BYTES = 256;
const WAITING_CALLS = 1000;
const WAITING_BYTES = 4 * 2 ** 20;

interface Started {
  /** The guest's number for it. */
  readonly number: number;
  readonly call: GuestCall;
  readonly bytes: number;
  readonly waited?: string;
}

/** A call that waits for approval, as plain data. */
export type ParkedCall = Required<Started>;

/**
 * Runs the calls that one piece of code has started, and gives it their replies. The code pauses when it can go no
 * further, because all that it waits for are approvals.
 */
export class Switchboard implements FunctionService {
  /** The paths of the functions that were under way when the code was stopped. */
  unfinished: readonly string[] = [];
  waiting: ParkedCall[] = [];
  readonly #call: FunctionCaller;
  readonly #signal: AbortSignal;
  readonly #obstacle: string | undefined;
  readonly #queued = new Set<Started>();
  readonly #running = new Set<Started>();
  readonly #replies = new Map<number, FunctionReply>();
  #resumed: readonly ParkedCall[] | undefined;
  #stopping: AbortController | undefined;
  #isStopped = false;
  #outstandingBytes = 0;
  #dropped = 0;
  #wake: (() => void) | undefined;

  /** `obstacle` is why the code cannot pause at all, and `resumed` are the calls for which it has paused. */
  constructor(call: FunctionCaller, signal: AbortSignal, obstacle?: string, resumed?: readonly ParkedCall[]) {
    this.#call = call;
    this.#signal = signal;
    this.#obstacle = obstacle;
    this.#resumed = resumed;
  }

  /** How many calls the code started that have not run, and never will now that it has ended. */
  get droppedCalls(): number {
    return this.#dropped + this.#queued.size + this.waiting.length;
  }

  async answer(text: string, engineObstacle: string | undefined): Promise<ExchangeAnswer | "pause"> {
    const exchange = readExchange(text);
    if (!exchange) return { error: "failed", message: "that is no call of a host function" };
    const { start, waitMs, last } = exchange;
    const bytes = Math.ceil(text.length / start.length) + CALL_OVERHEAD_BYTES;
    // After a pause the guest repeats its exchange, whose calls were started the first time.
    for (const started of this.#resumed ?? start.map(([number, ...call]) => ({ number, call, bytes })))
      this.#accept(started);
    this.#resumed = undefined;
    // A person may have approved a call that waited, and it then runs whatever has become of the code.
    for (const queued of last ? this.#queued : []) {
      if (queued.waited === undefined && this.#queued.delete(queued)) this.#dropped++;
    }

    const isLone = start[0]?.[0] === LONE;
    const untilMs = performance.now() + (waitMs ?? Number.POSITIVE_INFINITY);
    while (!this.#isStopped) {
      this.#startQueued();
      const isIdle = this.#running.size === 0;
      if (last ? isIdle : isLone ? this.#replies.has(LONE) : this.#replies.size > 0) break;
      if (isIdle && this.waiting.length > 0) {
        const obstacle = this.#obstacle ?? engineObstacle;
        if (obstacle === undefined) return "pause";
        for (const call of this.waiting.splice(0)) this.#refuse(call, obstacle);
      } else if ((isIdle && waitMs === undefined) || !(await this.#changeBefore(untilMs))) {
        break;
      }
    }
    if (isLone) return this.#takeLone();
    // Calls that end together are answered together.
    if (this.#running.size > 0) await setImmediate();
    const replies = [...this.#replies];
    this.#replies.clear();
    return replies;
  }

  stop(): void {
    if (this.#isStopped) return;
    this.#isStopped = true;
    this.#wake?.();
    if (this.#running.size === 0) return;
    this.unfinished = [...new Set([...this.#running].map(({ call }) => call[0]))];
    const { aborted, reason } = this.#signal;
    this.#stopping?.abort(aborted ? reason : new AdkError("tool", "the code that called it was stopped"));
  }

  #accept(started: Started): void {
    this.#outstandingBytes += started.bytes;
    if (this.#outstandingBytes > OUTSTANDING_BYTES) {
      const message = `the calls that have been started and have no reply take more than ${describeSize(OUTSTANDING_BYTES)}`;
      this.#reply(started, { error: "failed", message });
    } else if (started.number === LONE) {
      this.#start(started);
    } else {
      this.#queued.add(started);
    }
  }

  #startQueued(): void {
    for (const started of this.#queued) {
      const isBehind = this.#replies.size >= UNREAD_REPLIES && started.waited === undefined;
      if (this.#isStopped || this.#running.size >= RUNNING_CALLS || isBehind) return;
      this.#queued.delete(started);
      this.#start(started);
    }
  }

  #start(started: Started): void {
    this.#stopping ??= new AbortController();
    // Each call may listen to the signal, which Node would take for a leak.
    if (this.#running.size === 1) setMaxListeners(0, this.#stopping.signal);
    this.#running.add(started);
    void this.#call(started.call, this.#stopping.signal, started.waited).then((reply) => {
      this.#running.delete(started);
      if ("waited" in reply) this.#park({ ...started, waited: reply.waited });
      else this.#reply(started, reply);
      this.#startQueued();
      this.#wake?.();
    });
  }

  #park(call: ParkedCall): void {
    const bytes = this.waiting.reduce((total, other) => total + other.bytes, call.bytes);
    if (this.waiting.length < WAITING_CALLS && bytes <= WAITING_BYTES) this.waiting.push(call);
    else
      this.#refuse(
        call,
        `at most ${WAITING_CALLS} calls, with ${describeSize(WAITING_BYTES)} of arguments, can wait at once`,
      );
  }

  #refuse(call: ParkedCall, obstacle: string): void {
    const message = `${call.call[0]} needs a person's approval, but ${obstacle}, so it did not run`;
    this.#reply(call, { error: "failed", message });
  }

  #reply({ number, bytes }: Started, reply: FunctionReply): void {
    this.#outstandingBytes -= bytes;
    this.#replies.set(number, reply);
  }

  #takeLone(): FunctionReply {
    const reply = this.#replies.get(LONE) ?? { error: "failed", message: "the code was stopped" };
    this.#replies.delete(LONE);
    return reply;
  }

  /** Waits for a call to end, and tells whether one did in time. */
  #changeBefore(untilMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const waitMs = untilMs - performance.now();
      const timer = waitMs <= LONGEST_TIMER_MS ? setTimeout(resolve, Math.max(waitMs, 0), false) : undefined;
      this.#wake = (): void => {
        clearTimeout(timer);
        resolve(true);
      };
    });
  }
}
