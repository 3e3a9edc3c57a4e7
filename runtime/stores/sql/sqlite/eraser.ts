import { Locks } from "../../locks.js";
import { giveWay } from "../steps.js";
import { type Connection, patiently } from "./connection.js";

const PAGES_PER_STEP = 256;
const LOG_PATIENCE_MS = 2000;
const SOON_MS = 1000;

/**
 * Finishes what `secure_delete` begins. That writes zeros over deleted rows, but only to the write-ahead log: the old
 * pages stay in the file and in the log until the log is folded in and emptied.
 */
export class Eraser {
  readonly #connection: Connection;
  readonly #locks = new Locks();
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Never rejects. If a long reader in another program keeps the log in use, it tries again until that has ended. */
  erase(): Promise<void> {
    return this.#locks.holding(["file"], () => this.#erase()).catch(() => this.eraseSoon());
  }

  eraseSoon(): void {
    if (this.#closed) return;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      void this.erase();
    }, SOON_MS).unref();
  }

  /** Resolves once all that was asked for has been tried. */
  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    await (this.#timer ? this.erase() : this.#locks.holding(["file"], async () => {}));
  }

  async #erase(): Promise<void> {
    const connection = this.#connection;
    const freePages = Number(await patiently(() => connection.value("PRAGMA store.freelist_count")));
    for (let returned = 0; returned < freePages; returned += PAGES_PER_STEP) {
      await giveWay();
      await patiently(() => connection.exec(`PRAGMA store.incremental_vacuum(${PAGES_PER_STEP})`));
    }
    await giveWay();
    await patiently(() => {
      // A checkpoint reports a lock in its result, and not as an error.
      if (connection.value("PRAGMA store.wal_checkpoint(TRUNCATE)") !== 0) throw new Error("database is locked");
    }, LOG_PATIENCE_MS);
  }
}
