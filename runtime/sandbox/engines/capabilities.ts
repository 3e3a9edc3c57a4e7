import type { Language } from "../../core/tool.js";

/** What an engine can do. It is plain data, since the build and a tool's description need it before any engine loads. */
export interface Capabilities {
  readonly language: Language;
  /** What it runs, as a model is told. */
  readonly runs: string;
  /** What its code cannot use, as a model is told. */
  readonly lacks: string;
  /** The highest `limits.memory` that it can honour. */
  readonly maxMemoryBytes: number;
  /** Whether it can keep the date and time from the code. */
  readonly withholdsClock: boolean;
  /** What a locked package is: one wheel for every machine, or a release from which each machine takes its own. */
  readonly locks: "wheels" | "releases" | "nothing";
  /** Whether its code can wait for approval. */
  readonly pauses: boolean;
  /** Where no mount may lie, beside the folders that every engine has. */
  readonly systemFolders: readonly string[];
}

export const CAPABILITIES = {
  pyodide: {
    language: "python",
    runs: "Python 3.14 with its standard library",
    lacks: "network, subprocess or thread",
    // The interpreter has 32-bit addresses, and needs some of them itself.
    maxMemoryBytes: 4032 * 2 ** 20,
    withholdsClock: true,
    locks: "wheels",
    pauses: true,
    systemFolders: [],
  },
  native: {
    language: "python",
    runs: "CPython on Linux, with its standard library, threads, and subprocesses that end with their call",
    lacks: "network",
    maxMemoryBytes: 2 ** 40,
    withholdsClock: false,
    locks: "releases",
    pauses: false,
    systemFolders: ["/bin", "/etc", "/lib64", "/proc", "/sys", "/usr"],
  },
  quickjs: {
    language: "javascript",
    runs: "modern JavaScript, and TypeScript with its types stripped",
    lacks: "network, subprocess, require, Buffer, URL or Intl",
    maxMemoryBytes: 4032 * 2 ** 20,
    withholdsClock: true,
    locks: "nothing",
    pauses: true,
    systemFolders: [],
  },
} as const satisfies Record<string, Capabilities>;

export type EngineName = keyof typeof CAPABILITIES;

export const DEFAULT_ENGINE: EngineName = "pyodide";
