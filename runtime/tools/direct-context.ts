import { randomUUID } from "node:crypto";
import type { Locals, ToolContext } from "../core/context.js";
import { AdkError } from "../core/error.js";
import type { StateSchema } from "../core/state.js";
import { type ArtifactStore, type SessionKey, sessionKeyText } from "../core/store.js";
import { ArtifactView } from "../session/artifacts/artifact-view.js";
import { newCallId } from "../session/new-event.js";
import { LiveState } from "../session/state/live-state.js";
import { StateView } from "../session/state/state-view.js";
import { InMemoryStore } from "../stores/in-memory.js";

/** Gives the context for a call outside any agent's run. Each session's state and artifacts last in memory. */
export function directContexts(
  appName: string,
  agentName: string,
  stateSchema: StateSchema | undefined,
): (session: Omit<SessionKey, "appName">, signal?: AbortSignal, locals?: Locals) => ToolContext {
  const store = new InMemoryStore();
  const artifacts: ArtifactStore = {
    ...store.artifacts,
    async save(key, name, artifact) {
      // A store keeps artifacts only for a session that exists, and opening one creates it.
      const session = await store.openSession(key, new AbortController().signal);
      return store.artifacts.save(key, name, artifact).finally(session.release);
    },
  };
  const states = new Map<string, LiveState>();
  return (session, signal = new AbortController().signal, locals = {}) => {
    const key = { appName, ...session };
    const state = states.get(sessionKeyText(key)) ?? new LiveState(stateSchema, new Map(), {});
    states.set(sessionKeyText(key), state);
    return {
      ...key,
      invocationId: randomUUID(),
      functionCallId: newCallId(),
      agentName,
      userContent: { role: "user", parts: [] },
      scopes: undefined,
      locals,
      signal,
      state: new StateView(state),
      artifacts: new ArtifactView(artifacts, key),
      searchMemory: (query) => store.memory.search(key, query, 0),
      actions: {},
      attach() {
        throw new AdkError("tool", "there is no model to show an attachment to");
      },
    };
  };
}
