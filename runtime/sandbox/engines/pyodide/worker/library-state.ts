import { type ModuleOutline, outlineOf } from "./module-outline.js";

/**
 * Whether a library could leave anything outside the shared memory once it is linked: in a global, a table, a memory of
 * its own, or by dropping a segment. The answer is yes for anything that is not understood.
 */
export function mayKeepState(bytes: Uint8Array): boolean {
  try {
    const outline = outlineOf(bytes, "whole");
    return outline.definesStorage || reachesReferences(outline) || changesTables(outline) || writesGlobals(outline);
  } catch {
    return true;
  }
}

/** The interpreter has tables of JavaScript values, for its bridge. */
function reachesReferences({ signatures, importedFunctions, importedGlobals }: ModuleOutline): boolean {
  const names = [...importedFunctions.map(([name]) => name), ...importedGlobals];
  return signatures.some((signature) => signature.includes("?")) || names.some((name) => name.includes("hiwire"));
}

function changesTables({ effects }: ModuleOutline): boolean {
  return [...effects.values()].some((own) => own.changesTables);
}

/** Every call sets the stack pointer anew. A start function may set other globals, if no session can reach that code. */
function writesGlobals({ effects, importedGlobals, reachable }: ModuleOutline): boolean {
  const reached = new Set(reachable);
  for (const index of reached) {
    const { calls = [], writtenGlobals = [] } = effects.get(index) ?? {};
    for (const global of writtenGlobals) if (importedGlobals[global] !== "env.__stack_pointer") return true;
    for (const callee of calls) reached.add(callee);
  }
  return false;
}
