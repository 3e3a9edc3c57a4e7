import type { EngineHost } from "../engine.js";
import { MAX_ARGUMENT_BYTES } from "../grants/limits.js";
import { CallClock, type SpentTime, type TimeLimits } from "./call-clock.js";
import { decodeText } from "./reported.js";

export type StopReason = "timeout" | "deadline" | "cancelled";

export interface Supervision {
  readonly time: TimeLimits;
  /** What the call had spent when it paused. */
  readonly spent?: SpentTime | undefined;
  readonly host: Pick<EngineHost, "signal" | "functions">;
}

/** What every engine does around running code: it keeps the time, heeds the signal, and serves the host functions. */
export class Supervisor {
  readonly clock: CallClock;
  readonly #host: Supervision["host"];
  readonly #stopCode: () => void;
  readonly #cancel = (): void => this.#stop("cancelled");
  #stoppedAs: StopReason | undefined;
  #isWaiting = false;
  #isOver = false;

  /** `stopCode` is called at most once. */
  constructor({ time, spent, host }: Supervision, stopCode: () => void) {
    this.#host = host;
    this.#stopCode = stopCode;
    this.clock = new CallClock(time, (limit) => this.#stop(limit), spent);
  }

  /** Once this is set, nothing that the code asks for may be served, so that a stopped call has no late effects. */
  get stoppedAs(): StopReason | undefined {
    return this.#stoppedAs;
  }

  /** From here until `end`, the host's signal stops the code. */
  begin(): void {
    if (this.#host.signal.aborted) this.#cancel();
    else this.#host.signal.addEventListener("abort", this.#cancel);
  }

  /**
   * Gives the bytes of the answer to an exchange, or `undefined` when the code is no longer there to take them.
   * It throws at once for an exchange that no honest guest would begin.
   */
  exchange(bytes: Uint8Array, obstacle?: string): Promise<Uint8Array | "pause" | undefined> {
    const { functions } = this.#host;
    if (bytes.length > MAX_ARGUMENT_BYTES) throw new Error("it sent arguments that are too large");
    if (!functions) throw new Error("it called a host function, and has none");
    if (this.#isWaiting) throw new Error("it spoke out of turn");
    this.clock.wait();
    if (this.#stoppedAs) return Promise.resolve(undefined);
    this.#isWaiting = true;
    return functions.answer(decodeText(bytes), obstacle).then((answer) => {
      this.#isWaiting = false;
      if (this.#stoppedAs || this.#isOver) return undefined;
      return answer === "pause" ? answer : Buffer.from(JSON.stringify(answer));
    });
  }

  end(): void {
    this.#isOver = true;
    this.#host.functions?.stop();
    this.clock.stop();
    this.#host.signal.removeEventListener("abort", this.#cancel);
  }

  #stop(reason: StopReason): void {
    if (this.#stoppedAs) return;
    this.#stoppedAs = reason;
    this.#stopCode();
    this.#host.functions?.stop();
  }
}
