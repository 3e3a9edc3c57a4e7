export type Dialect = "sqlite" | "postgres";

export type Value = string | number | Uint8Array | null;

/** SQL that both databases read, with `$1` for its parameters. */
export type Statement = readonly [sql: string, ...parameters: Value[]];

/** What SQLite and PostgreSQL each supply. The store's logic is written once, above this. */
export interface Database {
  readonly dialect: Dialect;
  /** The path of the database, when it is a file. */
  readonly file?: string;
  read<Row>(statement: Statement): Promise<Row[]>;
  /**
   * One transaction, resolving to the last statement's rows once it is committed. A `lease` need not survive a power
   * cut, since its holder would not. A `bulk` write takes long, so others need not wait for a second one.
   * Throws `BrokenConstraint` for a broken constraint.
   */
  write<Row>(statements: readonly Statement[], kind?: "lease" | "bulk"): Promise<Row[]>;
  /** Removes what is left of deleted rows from the files, and gives back their space. A server does that itself. */
  erase?(): Promise<void>;
  /** Does the same within about a second. */
  eraseSoon?(): void;
  /** Cuts the images that format 1 stored whole for this session into chunks, in one transaction. */
  splitWholeImages(session: number | string): Promise<void>;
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

/** Ends a SELECT whose rows must not change before the transaction ends. SQLite has only one writer at a time. */
export const FOR_SHARE: Readonly<Record<Dialect, string>> = { sqlite: "", postgres: "FOR SHARE" };
