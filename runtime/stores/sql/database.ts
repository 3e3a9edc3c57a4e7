import { createHash } from "node:crypto";

export type Value = string | number | Uint8Array | null;

/** SQL that both databases read, with `$1` for its parameters. */
export type Statement = readonly [sql: string, ...parameters: Value[]];

/** What SQLite and PostgreSQL each supply. The store's logic is written once, above this. */
export interface Database {
  /** The path of the database, when it is a file. */
  readonly file?: string;
  read<Row>(statement: Statement): Promise<Row[]>;
  /**
   * One transaction, resolving to the last statement's rows once it is committed. A `lease` need not survive a power
   * cut, since its holder would not. Throws `BrokenConstraint` for a broken constraint.
   */
  write<Row>(statements: readonly Statement[], kind?: "lease"): Promise<Row[]>;
  /** Names this process for as long as it lives. */
  presence(): Promise<string>;
  isPresent(presence: string): Promise<boolean>;
  readonly fullText: {
    /** Selects `entry` from the memory that holds any of the terms, best first. */
    search(userKey: string, terms: readonly string[], limit: number): Statement;
    /** The SQL that turns a parameter of terms, parted by spaces, into the column's value. */
    termsFrom(parameter: string): string;
  };
  close(): Promise<void>;
}

export class BrokenConstraint extends Error {}

/** Ids may be of any length and hold NUL or lone surrogates, so rows are keyed by a hash and hold them as JSON. */
export function hashKey(...parts: string[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 40);
}

export function bytesOf(blob: ArrayBuffer | Uint8Array): Uint8Array {
  return blob instanceof Uint8Array ? blob : Buffer.from(blob);
}
