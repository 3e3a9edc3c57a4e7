/**
 * All that the realm can reach. Only numbers, strings and the realm's own byte arrays cross, and the realm keeps
 * these functions in closures, off its global object.
 */
export interface Host {
  /** Takes the arguments as JSON, and gives the reply as JSON. */
  file(operation: string, args: string): string;
  /** Both give a count of bytes, or a negative error number. */
  read(fd: number, position: number, into: Uint8Array): number;
  write(fd: number, position: number, bytes: Uint8Array): number;
  /** `undefined` when the clock is not granted. */
  wallClockMs(): number | undefined;
  monotonicMs(): number;
  sleep(ms: number): void;
  fillRandom(into: Uint8Array): void;
  /** The size that memory may grow to, given that it needs `bytes`. */
  memoryLimit(bytes: number): number;
}

export type ImportTable = Readonly<Record<string, (...args: never[]) => unknown>>;

/** The descriptors through which a guest talks to its worker, above any that a file can have. */
export const CHANNEL = { inbox: 1000, functionCall: 1001, answer: 1002 } as const;
