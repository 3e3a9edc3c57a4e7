import { readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../../../core/error.js";
import { MAX_LIBRARY_BYTES, PACKAGE_FILES, SITE_PACKAGES } from "../packages/layout.js";
import type { LinkPlan, SideModule } from "../realm/linker.js";

// From the WebAssembly tool conventions, DynamicLinking.md.
const SUBSECTION = { memory: 1, needed: 2, imports: 4 } as const;
const BINDING_WEAK = 1;

/** Compiles a package set's libraries, and lays their data out from the address `start`. */
export function planLinking(folder: string, start: number): LinkPlan {
  const names: string[] = JSON.parse(readFileSync(join(folder, PACKAGE_FILES.libraries), "utf8"));
  const modules: SideModule[] = [];
  const refused = new Map<string, string>();
  let memoryEnd = start;
  for (const name of names) {
    const path = `${SITE_PACKAGES}/${name}`;
    const bytes = readFileSync(join(folder, PACKAGE_FILES.site, name));
    try {
      const module = new WebAssembly.Module(bytes);
      const { memorySize, alignment, ...needs } = readNeeds(module);
      const memoryBase = Math.ceil((memoryEnd + 1) / alignment) * alignment;
      if (!(memoryBase + memorySize - start <= MAX_LIBRARY_BYTES)) throw new Error("its data is too large");
      modules.push({ path, module, memoryBase, ...needs });
      memoryEnd = memoryBase + memorySize;
    } catch (error) {
      refused.set(path, `it is not a WebAssembly library that can be loaded (${messageOf(error)})`);
    }
  }
  return { modules, refused, memoryEnd, slots: new Map() };
}

type Needs = Pick<SideModule, "tableSize" | "needed" | "weak"> & { memorySize: number; alignment: number };

function readNeeds(module: WebAssembly.Module): Needs {
  const [section] = WebAssembly.Module.customSections(module, "dylink.0");
  if (!section) throw new Error("it has no dylink.0 section");
  const bytes = Buffer.from(section);
  let offset = 0;
  const number = (): number => {
    const byte = bytes.readUInt8(offset++);
    return byte < 128 ? byte : byte - 128 + 128 * number();
  };
  const text = (): string => {
    const length = number();
    offset += length;
    return bytes.toString("utf8", offset - length, offset);
  };

  const needs = { memorySize: 0, alignment: 1, tableSize: 0, needed: [] as string[], weak: [] as string[] };
  while (offset < bytes.length) {
    const [kind, size] = [number(), number()];
    const end = offset + size;
    if (kind === SUBSECTION.memory) {
      [needs.memorySize, needs.alignment, needs.tableSize] = [number(), 2 ** number(), number()];
    } else if (kind === SUBSECTION.needed) {
      for (let left = number(); left > 0; left--) needs.needed.push(text());
    } else if (kind === SUBSECTION.imports) {
      for (let left = number(); left > 0; left--) {
        const [, name, flags] = [text(), text(), number()];
        if (flags & BINDING_WEAK) needs.weak.push(name);
      }
    }
    offset = end;
  }
  return needs;
}
