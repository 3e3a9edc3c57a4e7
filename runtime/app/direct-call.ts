import { randomUUID } from "node:crypto";
import { ArtifactView } from "../core/artifacts.js";
import type { ToolContext } from "../core/context.js";
import { AdkError } from "../core/error.js";
import type { JsonObject } from "../core/json.js";
import { LiveState, type StateSchema, StateView } from "../core/state.js";
import { sessionKeyText } from "../core/store.js";
import type { Tool } from "../core/tool.js";
import type { SessionAddress } from "../runner.js";
import { InMemoryStore } from "../stores/in-memory.js";

export type ToolCaller = (args: JsonObject, session: SessionAddress, signal?: AbortSignal) => unknown;

/** Calls a tool outside any agent's run. Each session's state and artifacts last in memory. */
export function toolCaller(tool: Tool, appName: string, stateSchema: StateSchema | undefined): ToolCaller {
  const store = new InMemoryStore();
  const states = new Map<string, LiveState>();
  return (args, session, signal = new AbortController().signal) => {
    const key = { appName, ...session };
    const state = states.get(sessionKeyText(key)) ?? new LiveState(stateSchema, new Map(), {});
    states.set(sessionKeyText(key), state);
    const context: ToolContext = {
      ...key,
      invocationId: randomUUID(),
      functionCallId: `adk-${randomUUID()}`,
      agentName: tool.name,
      userContent: { role: "user", parts: [] },
      scopes: undefined,
      signal,
      state: new StateView(state),
      artifacts: new ArtifactView(store.artifacts, key),
      searchMemory: (query) => store.memory.search(key, query, 0),
      actions: {},
      attach() {
        throw new AdkError("tool", "there is no model to show an attachment to");
      },
    };
    return tool.execute(args, context);
  };
}
