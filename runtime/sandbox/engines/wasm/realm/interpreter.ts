/** A part of memory, by its first address and the one after its last. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** One instance of an engine's module, as a worker sees it. Between calls, all of its state is in its memory. */
export interface Interpreter {
  readonly memory: ArrayBuffer;
  /** The end of the memory that its allocator has taken. */
  readonly heapEnd: number;
  /** The C stack, which holds nothing between calls. */
  readonly stack: Span;
  /** Whether one of its libraries could keep state that no reset of memory reaches. */
  readonly keepsState: boolean;
  /** Whether a session runs the same in an instance that has more memory than it needs. */
  readonly allowsSpareMemory: boolean;
  growTo(bytes: number): void;
  /** Enters the guest. Throws if the interpreter traps or the host throws, after which memory must be restored. */
  call(entry: number): void;
  /** All that it may have written since this was last called, in order. Nothing means that it cannot tell. */
  takeWrites?(): readonly Span[] | undefined;
  /** Called when a session starts, for a generator of random numbers that the guest cannot reseed. */
  forgetRandomState?(): void;
}
