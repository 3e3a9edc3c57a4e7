/** What an engine can do. It is plain data, since the build and a tool's description need it before any engine loads. */
export interface Capabilities {
  readonly language: "python";
  /** What it runs, as a model is told. */
  readonly runs: string;
  /** What its code cannot use, as a model is told. */
  readonly lacks: string;
  /** The highest `limits.memory` that it can honour. */
  readonly maxMemoryBytes: number;
}

export const CAPABILITIES = {
  pyodide: {
    language: "python",
    runs: "Python 3.14 with its standard library",
    lacks: "network, subprocess or thread",
    // The interpreter has 32-bit addresses, and needs some of them itself.
    maxMemoryBytes: 4032 * 2 ** 20,
  },
} as const satisfies Record<string, Capabilities>;

export type EngineName = keyof typeof CAPABILITIES;

export const DEFAULT_ENGINE: EngineName = "pyodide";
