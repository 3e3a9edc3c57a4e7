import { BinaryReader } from "./binary-reader.js";

// From the WebAssembly tool conventions, DynamicLinking.md.
const SUBSECTION = { memory: 1, needed: 2, imports: 4, runtimePaths: 5 } as const;
const BINDING_WEAK = 1;

/** What a library asks of the linker. */
export interface Needs {
  memorySize: number;
  alignment: number;
  tableSize: number;
  /** The file names of the libraries that it uses. */
  needed: string[];
  /** The folders to look for those in first, where `$ORIGIN` stands for its own. */
  runtimePaths: string[];
  readonly weak: Set<string>;
}

export function readNeeds(module: WebAssembly.Module): Needs {
  const [section] = WebAssembly.Module.customSections(module, "dylink.0");
  if (!section) throw new Error("it has no dylink.0 section");
  const needs: Needs = { memorySize: 0, alignment: 1, tableSize: 0, needed: [], runtimePaths: [], weak: new Set() };
  for (const [kind, part] of new BinaryReader(new Uint8Array(section)).sections()) {
    if (kind === SUBSECTION.memory) {
      [needs.memorySize, needs.alignment, needs.tableSize] = [part.number(), 2 ** part.number(), part.number()];
    } else if (kind === SUBSECTION.needed) {
      needs.needed.push(...part.list(() => part.text()));
    } else if (kind === SUBSECTION.runtimePaths) {
      needs.runtimePaths.push(...part.list(() => part.text()));
    } else if (kind === SUBSECTION.imports) {
      for (const [, name, flags] of part.list(() => [part.text(), part.text(), part.number()] as const)) {
        if (flags & BINDING_WEAK) needs.weak.add(name);
      }
    }
  }
  return needs;
}
