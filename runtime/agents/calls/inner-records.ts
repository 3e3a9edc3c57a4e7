import type { FunctionCall } from "../../core/content.js";
import type { EventActions, InnerCallRecord } from "../../core/event.js";
import type { JsonObject } from "../../core/json.js";
import { fits, jsonBytesUpTo, shortenObject } from "../../session/history/shorten.js";
import { emptyActions } from "../../session/new-event.js";
import type { AgentRun } from "../../turn/agent-run.js";
import { flushWrites, hasWrites, type WritingContext } from "../../turn/writing-context.js";

const BATCH_CALLS = 500;
const BATCH_MS = 250;
/** Arguments or a result are cut to this in a record. */
const VALUE_BYTES = 16 * 2 ** 10;
/** Once one call's records hold this much, the later ones are cut to `BRIEF_BYTES`. */
const FULL_RECORDS_BYTES = 4 * 2 ** 20;
const BRIEF_BYTES = 512;

interface Progress extends Pick<InnerCallRecord, "status" | "response" | "failure"> {
  /** Once given, it holds for the call's later records too. */
  readonly onlyReads?: boolean | undefined;
}

/** Brings the inner calls of one call into the log, in batches, each with what its calls have written. */
export class InnerRecords {
  readonly #run: AgentRun;
  readonly #within: string;
  readonly #batch = new Map<string, InnerCallRecord>();
  readonly #writers = new Set<WritingContext>();
  /** When each call that is running began, in milliseconds. */
  readonly #starts = new Map<string, number>();
  readonly #reads = new Set<string>();
  #room = FULL_RECORDS_BYTES;
  #timer: NodeJS.Timeout | undefined;

  constructor(run: AgentRun, within: string) {
    this.#run = run;
    this.#within = within;
  }

  get isBatchFull(): boolean {
    return this.#batch.size >= BATCH_CALLS;
  }

  /** The latest record of each call, from before a pause too. */
  all(): InnerCallRecord[] {
    return [...new Map([...(this.#run.invocation.log.innerCallsOf(this.#within) ?? []), ...this.#batch]).values()];
  }

  note({ id, name, args }: FunctionCall, progress: Progress, writer?: WritingContext): void {
    const { status, response, failure, onlyReads } = progress;
    if (onlyReads) this.#reads.add(id);
    const record = { id, name, args: this.#batch.get(id)?.args ?? this.#cut(args), within: this.#within, status };
    this.#batch.set(
      id,
      Object.assign(
        record,
        this.#timeOf(id, status),
        response && { response: this.#cut(response) },
        failure && { failure },
        this.#reads.has(id) && { onlyReads: true },
      ),
    );
    if (writer && hasWrites(writer)) this.#writers.add(writer);
    // A store that fails here fails the run's next event too.
    this.#timer ??= setTimeout(() => this.publish().catch(() => {}), BATCH_MS);
  }

  /** Commits the batch as an event of its own. */
  publish(): Promise<void> {
    const actions = emptyActions();
    this.flushInto(actions);
    return this.#run.emit({ actions });
  }

  /** Leaves the batch for `flushInto`. */
  hold(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  flushInto(actions: EventActions): void {
    this.hold();
    if (this.#batch.size > 0) actions.innerCalls = [...(actions.innerCalls ?? []), ...this.#batch.values()];
    for (const writer of this.#writers) flushWrites(writer, actions);
    this.#batch.clear();
    this.#writers.clear();
  }

  #timeOf(id: string, status: Progress["status"]): Pick<InnerCallRecord, "startedAt" | "seconds"> | undefined {
    const now = Date.now();
    if (status === "running") {
      this.#starts.set(id, now);
      return { startedAt: now / 1000 };
    }
    const start = this.#starts.get(id);
    this.#starts.delete(id);
    if (start === undefined || status === "waiting") return undefined;
    return { startedAt: start / 1000, seconds: (now - start) / 1000 };
  }

  #cut(value: JsonObject): JsonObject {
    if (fits(value, BRIEF_BYTES)) return value;
    if (this.#room <= 0) return shortenObject(value, BRIEF_BYTES);
    const bytes = jsonBytesUpTo(value, VALUE_BYTES);
    this.#room -= Math.min(bytes, VALUE_BYTES);
    return bytes <= VALUE_BYTES ? value : shortenObject(value, VALUE_BYTES);
  }
}
