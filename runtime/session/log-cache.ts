import { SessionLog } from "./session-log.js";

const MAX_LOGS = 256;
const MAX_BYTES = 64 * 2 ** 20;
/** About what V8 spends on a value, apart from its text. */
const BYTES_PER_VALUE = 32;

export interface CachedLog {
  readonly incarnation: string;
  log: SessionLog;
  /** The size of its first `weighed` events. */
  bytes: number;
  weighed: number;
}

/** The logs of the sessions that ran last, so that a turn reads only what is new. The others are read again. */
export class LogCache {
  readonly #logs = new Map<string, CachedLog>();
  #bytes = 0;

  /** Lends a session's log for one turn. It is empty if none is kept for this incarnation. */
  take(key: string, incarnation: string): CachedLog {
    const cached = this.#logs.get(key);
    this.#drop(key);
    return cached?.incarnation === incarnation ? cached : { incarnation, log: new SessionLog(), bytes: 0, weighed: 0 };
  }

  /** The latest log stays at any size, since its turn has just held it anyway. */
  keep(key: string, cached: CachedLog): void {
    const { stored } = cached.log;
    cached.bytes += weigh(stored.slice(cached.weighed));
    cached.weighed = stored.length;
    this.#drop(key);
    this.#logs.set(key, cached);
    this.#bytes += cached.bytes;
    for (const oldest of this.#logs.keys()) {
      if (oldest === key || (this.#logs.size <= MAX_LOGS && this.#bytes <= MAX_BYTES)) break;
      this.#drop(oldest);
    }
  }

  #drop(key: string): void {
    this.#bytes -= this.#logs.get(key)?.bytes ?? 0;
    this.#logs.delete(key);
  }
}

/** Empties `pending`. It runs on every event, so it makes no list of an object's values. */
function weigh(pending: object[]): number {
  let bytes = 0;
  const add = (value: unknown): void => {
    bytes += BYTES_PER_VALUE;
    if (typeof value === "string") bytes += value.length;
    else if (typeof value === "object" && value !== null) pending.push(value);
  };
  for (let value = pending.pop(); value; value = pending.pop()) {
    if (Array.isArray(value)) for (const item of value) add(item);
    else for (const key in value) add((value as Record<string, unknown>)[key]);
  }
  return bytes;
}
