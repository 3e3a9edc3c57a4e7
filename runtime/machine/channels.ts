import { channel } from "node:diagnostics_channel";
import type { LlmRequest } from "../core/llm.js";
import type { SessionKey, Store } from "../core/store.js";
import type { ModelCallRecord } from "../core/usage.js";

// What the runtime tells `adk-gen dev`, which may run a project's own copy of it. With no subscriber, no notice is made.

export interface SessionNotice {
  readonly store: Store;
  readonly key: SessionKey;
}

/** The runtime fills this in as the call goes on. */
export interface ModelCallProgress extends ModelCallRecord {
  /** In seconds since the epoch. */
  readonly startedAt: number;
  seconds?: number;
  error?: string;
}

/** A request as it is handed to a model. A subscriber reads it at once, since its history grows. */
export interface ModelCallNotice extends SessionNotice {
  readonly invocationId: string;
  readonly agent: string;
  readonly branch: string | undefined;
  readonly isolationScope: string | undefined;
  /** The id of the last event with content before it. The clock is too coarse to order quick calls. */
  readonly after: string | undefined;
  /** Set on a call that is not for the agent's reply. */
  readonly purpose: "compaction" | undefined;
  readonly request: LlmRequest;
  readonly progress: ModelCallProgress;
}

/** Carries a `ModelCallNotice`. */
export const modelCalled = channel("adk-gen:model-called");

/** Carries a `SessionNotice`. */
export const sessionDeleted = channel("adk-gen:session-deleted");
