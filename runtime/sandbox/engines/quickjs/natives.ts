// What the guest, inside QuickJS, may ask of the realm. A change here needs a new `GUEST_PROTOCOL`, unless it only adds.

export interface Natives {
  /** Takes the arguments as JSON, and gives the reply as JSON. */
  file(operation: string, args: string): string;
  /** Both give a count of bytes, or a negative error number. Text is written as UTF-8. */
  read(fd: number, position: number, into: Uint8Array): number;
  write(fd: number, position: number, data: Uint8Array | string): number;
  /** The request at first, and then the answer to each exchange. */
  receive(): string;
  sleep(ms: number): void;
  fillRandom(into: ArrayBufferView): void;
  /** Gives `Math.random` a new seed. */
  reseed(): void;
  /** Takes the code and the JSON of its `permanent` names, and gives the JSON of a `Script` or a `SyntaxProblem`. */
  prepare(code: string, permanent: string): string;
  /** Starts a script in the global scope. The promise is of its completion value. */
  evaluate(script: string, file: string): Promise<{ value: unknown }>;
  /** Runs jobs until none is left. It throws what a job has thrown, and the rest then stay in the queue. */
  runJobs(): void;
  /** Throws the reason of the first rejection that nothing has handled, and forgets the others. */
  throwUnhandled(): void;
  /** Throws an error that no `catch` or `finally` sees before it has left `evaluate` or `runJobs`. */
  unwind(error: Error): never;
  /** The object that holds the global scope's `let`, `const` and `class` bindings. */
  lexicalScope(): Record<string, unknown>;
  /** Takes the JSON of `{ locales, options }`. Gives S and the result, or R or T and a `RangeError`'s or `TypeError`'s message. */
  locale(operation: LocaleOperation, settings: string, value: string, other: string): string;
  /** Takes the JSON of some paths, and gives the JSON of those that the name may have been meant for. */
  nearest(name: string, paths: string): string;
  /** 0 is pending, 1 fulfilled and 2 rejected. Anything but a promise gives less. */
  promiseState(promise: object): number;
  /** The value or the reason of a promise that has settled. */
  promiseResult(promise: object): unknown;
}

export type LocaleOperation = "compare" | "upper" | "lower" | "number" | "bigint" | "date" | "time" | "dateTime";

/** A call's code as QuickJS can run it. Each statement is on the line that the model wrote it on. */
export interface Script {
  readonly text: string;
  /** The names that it declares at its top level with `let`, `const`, `class` or `import`. */
  readonly lexical: readonly string[];
  /** The names that it declares there with `var` or `function`, which QuickJS never lets go of. */
  readonly permanent: readonly string[];
  /** Whether its completion value is the call's output. */
  readonly hasValue: boolean;
}

export interface SyntaxProblem {
  readonly problem: string;
  readonly line: number;
}

/** The global through which a script reaches its `ScriptSupport`. */
export const SUPPORT = "__sandbox";

export interface ScriptSupport {
  /** Gives a module, and throws unless it has these exports. */
  require(specifier: string, names: readonly string[]): object;
  import(specifier: unknown): Promise<object>;
  /** A script throws one of these in place of a top-level `return`. */
  readonly Return: new (
    value?: unknown,
  ) => object;
}
