import type { Callable } from "./function-table.js";
import type { SideModule } from "./link-plan.js";

export type Exports = Readonly<Record<string, Callable | WebAssembly.Global | undefined>>;

/** What has exports: a library, the interpreter, or the JavaScript functions that the sandbox provides. */
export interface Owner {
  readonly path: string;
  readonly memoryBase: number;
  exports: Exports;
}

/** One instance of a side module. */
export interface Library extends Owner, SideModule {
  /** The libraries that must be constructed before it. */
  readonly needs: Set<Library>;
  /** Its global offset table, which holds the addresses that it imports. */
  readonly offsets: [name: string, entry: WebAssembly.Global][];
  /** What `dlsym` answers. */
  readonly addresses: Map<string, number>;
  problem?: string;
}

/** A library and all that it needs, each after its own needs. That is the order in which Emscripten loads them. */
export function loadOrder(library: Library, seen = new Set<Library>()): Library[] {
  if (seen.has(library)) return [];
  seen.add(library);
  return [...[...library.needs].flatMap((other) => loadOrder(other, seen)), library];
}

export function firstWith<Found extends Owner>(name: string, owners: Iterable<Found>): Found | undefined {
  for (const owner of owners) if (owner.exports[name]) return owner;
  return undefined;
}

/** Runs a step of linking. If it fails, so does only the import that needs the library. */
export function noting(library: Library, step: () => void): void {
  try {
    if (!library.problem) step();
  } catch (error) {
    library.problem = String(error).replace(/^Error: /, "");
  }
}
