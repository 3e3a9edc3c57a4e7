// As much of WebAssembly's binary format as it takes to change a module's code and add to it.

import { VALUE_TYPES } from "../../runtime/sandbox/engines/pyodide/realm/function-table.js";
import { BinaryReader } from "../../runtime/sandbox/engines/pyodide/worker/binary-reader.js";
import { readOperands, readType } from "../../runtime/sandbox/engines/pyodide/worker/instructions.js";
import { unsigned } from "../../runtime/sandbox/engines/pyodide/worker/leb128.js";
import {
  KIND,
  type ModuleOutline,
  outlineOf,
  PREAMBLE_BYTES,
  SECTION,
} from "../../runtime/sandbox/engines/pyodide/worker/module-outline.js";
import { type Code, control, i32 } from "./code.js";

const MUTABLE = 1;

/** One instruction of a function. */
export interface Instruction {
  readonly opcode: number;
  /** What `readOperands` gives. */
  readonly operand: number;
  readonly bytes: Uint8Array;
}

export interface FunctionBody {
  readonly instructions: readonly Instruction[];
  readonly parameterCount: number;
  /** The index of the first local that the patch has added. */
  readonly firstSpare: number;
}

export interface Patch {
  /** The types of the locals that each function gains. */
  readonly spareLocals: readonly number[];
  /** Gives a function's new code, in parts. */
  rewrite(body: FunctionBody): readonly (Code | Uint8Array)[];
}

/** A module that is being changed. Its functions, its table and its memory all keep their places. */
export class EditedModule {
  readonly outline: ModuleOutline;
  readonly #preamble: Uint8Array;
  readonly #sections = new Map<number, Uint8Array>();
  /** The type of each function that it defines. */
  readonly #types: number[];
  readonly #bodies: Uint8Array[];
  readonly #addedBodies: Uint8Array[] = [];

  constructor(bytes: Uint8Array) {
    this.outline = outlineOf(bytes, "imports");
    this.#preamble = bytes.subarray(0, PREAMBLE_BYTES);
    const reader = new BinaryReader(bytes.subarray(PREAMBLE_BYTES));
    while (!reader.done) this.#sections.set(reader.byte(), reader.sized());
    const [types, code] = [this.section(SECTION.function), this.section(SECTION.code)];
    this.#types = types.list(() => types.number());
    this.#bodies = code.list(() => code.sized());
  }

  section(id: number): BinaryReader {
    const found = this.#sections.get(id);
    if (!found) throw new Error(`the module has no section ${id}`);
    return new BinaryReader(found);
  }

  /** In the letters of `ModuleOutline`. */
  signatureOf(index: number): string {
    const { importedFunctions, signatures } = this.outline;
    const own = this.#types[index - importedFunctions.length];
    return (own === undefined ? importedFunctions[index]?.[1] : signatures[own]) ?? "?";
  }

  typeOf(signature: string): number {
    const type = this.outline.signatures.indexOf(signature);
    if (type < 0) throw new Error(`the module has no function type ${signature}`);
    return type;
  }

  /** Adds a function that has no locals, and gives its index. No patch changes it. */
  addFunction(signature: string, code: Code): number {
    this.#addedBodies.push(Uint8Array.from([0, ...code]));
    return this.outline.importedFunctions.length + this.#types.push(this.typeOf(signature)) - 1;
  }

  /** Adds an exported `i32` that starts at zero and can be set, and gives its index. */
  addGlobal(name: string): number {
    const place = this.#append(SECTION.global, [VALUE_TYPES.i as number, MUTABLE, ...i32.const(0), ...control.end]);
    const index = this.outline.importedGlobals.length + place;
    this.#append(SECTION.export, [...sized(Buffer.from(name)), KIND.global, ...unsigned(index)]);
    return index;
  }

  /** Changes every function that the module came with. */
  apply(patch: Patch): void {
    const { length: importCount } = this.outline.importedFunctions;
    for (const [place, body] of this.#bodies.entries()) {
      this.#bodies[place] = patched(body, this.signatureOf(importCount + place).length - 1, patch);
    }
  }

  bytes(): Buffer {
    const list = (items: readonly Uint8Array[]): Buffer => Buffer.concat([number(items.length), ...items]);
    const changed: Record<number, Uint8Array> = {
      [SECTION.function]: list(this.#types.map(number)),
      [SECTION.code]: list([...this.#bodies, ...this.#addedBodies].map(sized)),
    };
    const sections = [...this.#sections].flatMap(([id, content]) => [Uint8Array.of(id), sized(changed[id] ?? content)]);
    return Buffer.concat([this.#preamble, ...sections]);
  }

  /** Adds an item to a section that is a list, and gives its place there. */
  #append(id: number, item: Code): number {
    const section = this.section(id);
    const count = section.number();
    const items = (this.#sections.get(id) as Uint8Array).subarray(section.offset);
    this.#sections.set(id, Buffer.concat([number(count + 1), items, Uint8Array.from(item)]));
    return count;
  }
}

function patched(body: Uint8Array, parameterCount: number, { spareLocals, rewrite }: Patch): Uint8Array {
  const reader = new BinaryReader(body);
  const locals = reader.list(() => [reader.number(), readType(reader)] as const);
  const instructions: Instruction[] = [];
  while (!reader.done) {
    const [start, opcode] = [reader.offset, reader.byte()];
    instructions.push({ opcode, operand: readOperands(reader, opcode), bytes: body.subarray(start, reader.offset) });
  }
  const firstSpare = locals.reduce((total, [count]) => total + count, parameterCount);
  const groups = [...locals, ...spareLocals.map((type) => [1, type] as const)];
  const code = [...unsigned(groups.length), ...groups.flatMap(([count, type]) => [...unsigned(count), type])];
  for (const part of rewrite({ instructions, parameterCount, firstSpare })) for (const byte of part) code.push(byte);
  return Uint8Array.from(code);
}

function number(value: number): Uint8Array {
  return Uint8Array.from(unsigned(value));
}

function sized(content: Uint8Array): Buffer {
  return Buffer.concat([number(content.length), content]);
}
