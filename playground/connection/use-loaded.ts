import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../runtime/core/error.js";
import { request } from "./requests.js";

export interface Loaded<Value> {
  readonly value?: Value;
  readonly error?: string;
  readonly reload: () => void;
}

/** Fetches `path`, and again when a trigger changes. The old value stays until the new one comes. */
export function useLoaded<Value>(
  path: string,
  triggers: readonly unknown[] = [],
  load = (from: string): Promise<Value> => request("GET", from),
): Loaded<Value> {
  const [result, setResult] = useState<{ path: string; value?: Value; error?: string }>();
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    let wanted = true;
    load(path).then(
      (value) => wanted && setResult({ path, value }),
      (error: unknown) => wanted && setResult({ path, error: messageOf(error) }),
    );
    return () => {
      wanted = false;
    };
  }, [path, attempt, ...triggers]);
  return { ...(result?.path === path && result), reload: () => setAttempt((count) => count + 1) };
}
