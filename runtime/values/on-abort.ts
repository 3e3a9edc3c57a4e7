interface Watch {
  readonly reactions: Set<() => void>;
  readonly listener: () => void;
}

const watches = new WeakMap<AbortSignal, Watch>();

/**
 * Runs `react` when the signal aborts, unless the returned function has been called. All who watch one signal share a
 * listener, because Node warns of a leak at the eleventh.
 */
export function onAbort(signal: AbortSignal, react: () => void): () => void {
  const { reactions, listener } = watches.get(signal) ?? newWatch(signal);
  if (reactions.size === 0) signal.addEventListener("abort", listener);
  reactions.add(react);
  return () => {
    reactions.delete(react);
    if (reactions.size === 0) signal.removeEventListener("abort", listener);
  };
}

function newWatch(signal: AbortSignal): Watch {
  const reactions = new Set<() => void>();
  const listener = (): void => {
    for (const react of reactions) react();
  };
  const watch = { reactions, listener };
  watches.set(signal, watch);
  return watch;
}
