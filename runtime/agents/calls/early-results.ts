import type { FunctionCall } from "../../core/content.js";
import { startAll } from "../start-all.js";
import type { CallResult, FinishedCall } from "./tool-call.js";

export type StartCall = (call: FunctionCall) => CallResult | Promise<CallResult>;

/**
 * Publishes the results that are ready while other calls go on, so that a crash does not make their outcome unknown.
 * It resolves to the others.
 */
export async function publishingEarly(
  calls: readonly FunctionCall[],
  start: StartCall,
  publishSome: (finished: readonly FinishedCall[]) => Promise<void>,
): Promise<CallResult[]> {
  const ready: FinishedCall[] = [];
  const published = new Set<CallResult>();
  let timer: NodeJS.Immediate | undefined;
  let publishing = Promise.resolve();
  const publishReady = (): void => {
    const finished = ready.splice(0);
    for (const call of finished) published.add(call);
    timer = undefined;
    publishing = publishing.then(() => publishSome(finished));
    publishing.catch(() => {});
  };
  const results = await startAll(calls, async (call) => {
    const result = await start(call);
    if (result.kind === "finished" && ready.push(result)) timer ??= setImmediate(publishReady);
    return result;
  }).finally(() => clearImmediate(timer));
  await publishing;
  return results.filter((result) => !published.has(result));
}
