import { OP } from "../../runtime/sandbox/engines/pyodide/worker/instructions.js";
import { readElements, SECTION } from "../../runtime/sandbox/engines/pyodide/worker/module-outline.js";
import { control, local } from "./code.js";
import type { EditedModule } from "./module.js";

const IMPORT = "_PyEM_TrampolineCall_JS";
/** Those of a C function that takes none, one, two or all three of CPython's arguments. */
const SIGNATURES = ["i", "ii", "iii", "iiii"];

/**
 * CPython calls C functions with more arguments than they declare, which WebAssembly forbids, so it goes through
 * JavaScript. The signature of each of its own functions is known by now, and so only a library's need go that way.
 */
export function callWithoutTrampoline(module: EditedModule): void {
  const imported = module.outline.importedFunctions.findIndex(([name]) => name === IMPORT);
  const elements = module.section(SECTION.element);
  const [segment] = elements.list(() => readElements(elements));
  if (imported < 0 || !segment) throw new Error(`the module has no ${IMPORT}, or no table`);

  const other = SIGNATURES.length;
  const arities = segment.functions.map((index) => SIGNATURES.indexOf(module.signatureOf(index)));
  const depths = [
    ...new Array(segment.start).fill(other),
    ...arities.map((arity) => (arity < 0 ? other : arity)),
    other,
  ];
  const [pointer, ...args] = [0, 1, 2, 3].map(local.get) as [number[], ...number[][]];
  const cases = SIGNATURES.map((signature, arity) =>
    [...args.slice(0, arity), pointer, control.callIndirect(module.typeOf(signature)), control.return].flat(),
  );
  cases.push([pointer, ...args, control.call(imported)].flat());
  const direct = module.addFunction(
    module.signatureOf(imported),
    [
      cases.flatMap(() => control.block),
      [pointer, control.brTable(depths)].flat(),
      cases.flatMap((code) => [...control.end, ...code]),
      control.end,
    ].flat(),
  );
  module.apply({
    spareLocals: [],
    rewrite: ({ instructions }) =>
      instructions.map(({ opcode, operand, bytes }) =>
        opcode === OP.call && operand === imported ? control.call(direct) : bytes,
      ),
  });
}
