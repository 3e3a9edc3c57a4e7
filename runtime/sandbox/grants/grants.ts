import type { LockedPackage, LockedRelease, LockedWheel } from "../../../packaging/locked-wheel.js";
import type { ToolSource } from "../../core/tool.js";
import type { EngineName } from "../engines/capabilities.js";

export type { EngineName, LockedPackage, LockedRelease, LockedWheel };

export type MountAccess = "read-only" | "read-write";

export interface Mount {
  /** The folder on the host. */
  readonly from: string;
  /** Default: `read-only`. */
  readonly access?: MountAccess | undefined;
  /** Whether every session sees the read-write folder itself, and not a subfolder of its own. */
  readonly shared?: boolean | undefined;
}

export interface SandboxLimits {
  /** The time that one call's code may take. */
  readonly timeoutMs: number;
  /** The time that one whole call may take, with the host functions that it waits for. */
  readonly deadlineMs: number;
  readonly memoryBytes: number;
  /** The cap on each of stdout, stderr and the output value. */
  readonly outputBytes: number;
  /** The time that one host function may take, unless it sets its own. */
  readonly functionTimeoutMs: number;
  /** How many REPL sessions are held. */
  readonly sessions: number;
  /** How much one session may add to its read-write mounts, and how much one call may save as artifacts. */
  readonly diskBytes: number;
}

/** Everything that code may reach. What is not granted here does not exist in the sandbox. */
export interface Grants {
  /** Default: `pyodide`. */
  readonly engine?: EngineName | undefined;
  /** Keyed by the absolute path that the code sees. */
  readonly mounts?: Readonly<Record<string, Mount>> | undefined;
  /** Shows the session's artifacts as the folder `/artifacts`. */
  readonly artifacts?: MountAccess | undefined;
  readonly env?: Readonly<Record<string, string>> | undefined;
  readonly clock?: boolean | undefined;
  /** Functions, toolsets, MCP servers and agents. */
  readonly functions?: readonly ToolSource[] | undefined;
  /** All that Python can import, dependencies included: wheels for Pyodide, and releases for the native engine. */
  readonly packages?: readonly LockedPackage[] | undefined;
  readonly limits?: Partial<SandboxLimits> | undefined;
}

export type SandboxMode = "one-shot" | "repl";
