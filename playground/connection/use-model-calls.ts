import { useEffect, useState } from "preact/hooks";
import type { ModelCall, SeenRequest } from "../../cli/dev/api.js";
import type { Conversation } from "../conversation/conversation.js";
import { sessionsPath } from "./requests.js";
import { type Loaded, useLoaded } from "./use-loaded.js";

const REFRESH_MS = 500;

/** A turn's model calls. One may begin without any event, so they are asked for again and again while a turn runs. */
export function useModelCalls({ app, id, snapshot }: Conversation, invocationId: string): Loaded<ModelCall[]> {
  const { running, events } = snapshot;
  const [tick, setTick] = useState(0);
  const path = `/dev${sessionsPath(app, id, "turns", invocationId, "model-calls")}`;
  const loaded = useLoaded<ModelCall[]>(path, [tick, running || events.length]);
  useEffect(() => {
    const timer = running ? setTimeout(() => setTick((count) => count + 1), REFRESH_MS) : undefined;
    return () => clearTimeout(timer);
  }, [running, loaded.value, loaded.error]);
  return loaded;
}

export function useSeenRequest({ app, id }: Conversation, { index }: ModelCall): Loaded<SeenRequest> {
  return useLoaded(`/dev${sessionsPath(app, id, "model-calls", String(index))}`);
}
