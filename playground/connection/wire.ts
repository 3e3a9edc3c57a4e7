import type { Event } from "../../runtime/core/event.js";
import type { JsonObject } from "../../runtime/core/json.js";
import type { Usage } from "../../runtime/core/llm.js";

/** An event as the server sends it, where a pause and its answer are parts of the content. */
export interface WireEvent extends Omit<Event, "actions" | "sources"> {
  readonly actions: Pick<
    Event["actions"],
    "stateDelta" | "artifactDelta" | "transferToAgent" | "rewindBeforeInvocationId"
  >;
  readonly customMetadata?: Pick<Event["actions"], "compaction" | "innerCalls" | "callSeconds" | "rewindNote"> &
    Pick<Usage, "cost" | "modelCalls"> & { readonly mapStart?: { readonly map: string; readonly itemCount: number } };
  readonly groundingMetadata?: {
    readonly groundingChunks: readonly { readonly web: { uri: string; title?: string } }[];
  };
}

export interface WireSession {
  readonly id: string;
  readonly state: JsonObject;
  readonly events: readonly WireEvent[];
  readonly lastUpdateTime: number;
}
