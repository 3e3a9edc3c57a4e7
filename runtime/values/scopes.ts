/** A conversation's scope starts with that of the one that holds it, and so with the id of the nearest call above it. */
export function scopeWithin(outer: string | undefined, name: string): string {
  return outer === undefined ? name : `${outer}/${name}`;
}

/** The id of the call that this conversation runs beneath, if it runs beneath one. */
export function callOfScope(scope: string): string {
  return scope.split("/", 1)[0] as string;
}

/** The index of the item whose conversation this is, if it is an item's. */
export function itemOfScope(scope: string): number | undefined {
  const [, index] = /\/(\d+)$/.exec(scope) ?? [];
  return index === undefined ? undefined : Number(index);
}
