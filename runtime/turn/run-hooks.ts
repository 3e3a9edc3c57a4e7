import type { Awaitable, OrNothing } from "../core/hooks.js";

/** The first value that a hook returns. */
export async function firstValue<Hook, T>(
  hooks: readonly Hook[],
  call: (hook: Hook) => Awaitable<OrNothing<T>>,
): Promise<T | undefined> {
  for (const hook of hooks) {
    const value = await call(hook);
    if (value !== undefined) return value;
  }
  return undefined;
}

/** `value`, as each hook in turn replaces it. */
export async function chainValue<Hook, T>(
  hooks: readonly Hook[],
  value: T,
  call: (hook: Hook, value: T) => Awaitable<OrNothing<T>>,
): Promise<T> {
  let current = value;
  for (const hook of hooks) {
    const replacement = await call(hook, current);
    if (replacement !== undefined) current = replacement;
  }
  return current;
}
