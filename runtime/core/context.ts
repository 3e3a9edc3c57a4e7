import type { Content } from "./content.js";

/** What every handler can see. */
export interface ReadonlyContext {
  readonly invocationId: string;
  readonly agentName: string;
  readonly appName: string;
  readonly userId: string;
  readonly sessionId: string;
  /** The message that began this invocation. */
  readonly userContent: Content;
  /** The scopes that the run holds; `undefined` holds all of them. */
  readonly scopes: readonly string[] | undefined;
  /** Aborts when the run is cancelled or, in a tool, when its time is up. */
  readonly signal: AbortSignal;
}

export interface ToolContext extends ReadonlyContext {
  readonly functionCallId: string;
}
