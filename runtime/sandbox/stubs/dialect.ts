import type { Json } from "../../core/json.js";
import type { JsonType } from "../../core/json-schema.js";

/** A parameter or a field. `type` is already written in the language. */
export interface Member {
  readonly key: string;
  readonly type: string;
  readonly required: boolean;
  readonly note: string;
  readonly default: Json | undefined;
}

/** The parameters of a function, or the fields of an object. */
export interface Members {
  readonly listed: readonly Member[];
  /** The type of the members that are not listed, where the schema invites some. */
  readonly others: string | undefined;
}

export interface Signature {
  readonly name: string;
  readonly description: string;
  readonly parameters: Members;
  readonly result: string;
  readonly resultNote: string;
}

/** The module that is being written, as a dialect sees it. */
export interface StubScope {
  /** A name near the wanted one, which nothing else has or will get. */
  claim(wanted: string): string;
  /** Declares a name for a type, and returns it. */
  alias(wanted: string, type: string): string;
}

/** How one language spells what the walk over the schemas finds. One is made for each module. */
export interface Dialect {
  readonly scalars: Readonly<Record<Exclude<JsonType, "array" | "object">, string>>;
  /** The statements that the definitions so far need before them. */
  imports(): string[];
  oneOf(values: readonly Json[]): string;
  list(item: string): string;
  map(value: string): string;
  alias(name: string, type: string, note: string): string;
  record(name: string, fields: Members, description: string): string;
  function(signature: Signature): string;
  namespace(name: string, functions: readonly Signature[]): string;
  /** A namespace that may hold any function. `any` is the signature of each. */
  openNamespace(name: string, any: Signature): string;
  /** The declarations of what the sandbox itself defines, by name. */
  readonly builtIns: Readonly<Record<string, () => string>>;
  /** A top-level definition as a module holds it. */
  exported(definition: string): string;
}

export interface StubLanguage {
  /** The nearest name that a type may have. */
  typeName(wanted: string): string;
  dialect(scope: StubScope): Dialect;
}
