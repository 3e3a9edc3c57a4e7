/** Leaves out the keys whose value is `undefined`. */
export function compact<T>(value: { [K in keyof T]: undefined extends T[K] ? T[K] | undefined : T[K] }): T {
  return Object.fromEntries(Object.entries(value).filter(([, item]) => item !== undefined)) as T;
}

export function unlessEmpty<T extends object>(value: T | undefined): T | undefined {
  return value && Object.keys(value).length > 0 ? value : undefined;
}

export function mapValues<From, To>(
  entries: Iterable<readonly [string, From]>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Array.from(entries, ([key, value]) => [key, change(value, key)]));
}
