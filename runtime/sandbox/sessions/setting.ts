import type { Engine } from "../engine.js";
import type { CheckedGrants } from "../grants/checked-grants.js";
import type { SandboxMode } from "../grants/grants.js";

/** What all the sessions of one sandbox have in common. */
export interface SandboxSetting {
  readonly name: string;
  readonly mode: SandboxMode;
  readonly grants: CheckedGrants;
  readonly engine: Engine;
  /** The names of the agents that are known to list the sandbox. */
  readonly agents: Set<string>;
}
