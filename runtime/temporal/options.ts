// These stand apart from the SDK's types, so that a program compiles with only the packages that it uses.

import type { Runner } from "../runner.js";
import type { ContinueOptions } from "../runs/runs.js";

/** What is left out here comes from Temporal's environment variables and its configuration file, as does TLS. */
export interface TemporalOptions {
  /** `host:port`. There is no default. */
  readonly address?: string | undefined;
  /** Default: `default`. */
  readonly namespace?: string | undefined;
  /** It turns TLS on, unless the settings turn that off. */
  readonly apiKey?: string | undefined;
  /** Default: `adk-gen`. */
  readonly taskQueue?: string | undefined;
}

export interface ActivityOptions extends ContinueOptions {
  /** One for each app, on the store that the servers use. They need no `queue`. */
  readonly runners: readonly Runner[];
}
