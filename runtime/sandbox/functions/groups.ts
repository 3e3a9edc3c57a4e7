import type { HostDeclaration } from "./host-declaration.js";

/** Room for the words that end a list which is cut short. */
const ENDING_BYTES = 24;

/** Lines of at most `bytes` in all: the groups with their sizes, and up to `nameBytes` of the names in no group. */
export function describeGroups(functions: readonly HostDeclaration[], bytes: number, nameBytes = bytes): string[] {
  const namespaces = new Map<string, number>();
  const groups = new Map<string, number>();
  const ungrouped: string[] = [];
  for (const declared of functions) {
    // Code knows a namespace only by its identifier, which may differ from the group's name.
    const group = declared.namespace ?? declared.group;
    const sizes = declared.namespace === undefined ? groups : namespaces;
    if (group === undefined) ungrouped.push(declared.name);
    else sizes.set(group, (sizes.get(group) ?? 0) + 1);
  }
  const withSizes = (sizes: Map<string, number>): string[] => [...sizes].map(([name, size]) => `${name} (${size})`);
  const lists = [
    { title: "- Namespaces, called as `namespace.function`: ", items: withSizes(namespaces), most: bytes },
    { title: "- Groups, whose functions are called by name alone: ", items: withSizes(groups), most: bytes },
    { title: `- In no group (${ungrouped.length}): `, items: ungrouped, most: nameBytes },
  ].filter(({ items }) => items.length > 0);
  return lists.map(({ title, items, most }) => {
    const room = Math.min(most, bytes / lists.length - title.length);
    return title + listWithin(items, room);
  });
}

/** The first items, and the number of the others, in at most `bytes`. */
export function listWithin(items: readonly string[], bytes: number): string {
  let room = bytes - ENDING_BYTES;
  const shown: string[] = [];
  for (const item of items) {
    room -= Buffer.byteLength(`${item}, `);
    if (room < 0) return `${[...shown, `${items.length - shown.length} not shown`].join(", ")}.`;
    shown.push(item);
  }
  return `${shown.join(", ")}.`;
}
