import { failureIdOf } from "../core/error.js";
import type { OrNothing } from "../core/hooks.js";

const REMEMBERED_FAILURES = 1000;

/** Told the cause of each failure, with the id that the client was given in its place. It may choose other words for the client. */
export type ErrorListener = (error: unknown, id: string) => OrNothing<{ readonly tellClient: string }>;

/** The listener, made safe to call: when it throws or rejects, both errors go to the console. */
export function safeListener(listener: ErrorListener = logError): ErrorListener {
  return (error, id) => {
    const listenerFailed = (thrown: unknown): void => {
      logError(error, id);
      console.error("the onError listener failed:", thrown);
    };
    try {
      const chosen = listener(error, id);
      Promise.resolve(chosen).catch(listenerFailed);
      return chosen;
    } catch (thrown) {
      return listenerFailed(thrown);
    }
  };
}

/** A stored failure reaches everyone who follows or repeats its run. The listener is told once, and its words serve them all. */
export function onceForEachFailure(listener: ErrorListener): ErrorListener {
  const told = new Map<string, ReturnType<ErrorListener>>();
  return (error, id) => {
    if (failureIdOf(error) !== id) return listener(error, id);
    if (!told.has(id)) told.set(id, listener(error, id));
    if (told.size > REMEMBERED_FAILURES) told.delete(told.keys().next().value as string);
    return told.get(id);
  };
}

function logError(error: unknown, id: string): void {
  console.error(`request ${id} failed:`, error);
}
