export function unlessEmpty<T extends object>(value: T | undefined): T | undefined {
  return value && Object.keys(value).length > 0 ? value : undefined;
}

export function mapValues<From, To>(
  entries: Iterable<readonly [string, From]>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Array.from(entries, ([key, value]) => [key, change(value, key)]));
}
