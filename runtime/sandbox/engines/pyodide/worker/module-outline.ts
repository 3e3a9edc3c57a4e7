import { VALUE_TYPES } from "../realm/function-table.js";
import { BinaryReader } from "./binary-reader.js";
import { type Effects, effectsOf, readType } from "./instructions.js";

export const SECTION = {
  type: 1,
  import: 2,
  function: 3,
  table: 4,
  memory: 5,
  global: 6,
  export: 7,
  element: 9,
  code: 10,
  data: 11,
  dataCount: 12,
} as const;
export const KIND = { function: 0, table: 1, memory: 2, global: 3, tag: 4 } as const;
export const PREAMBLE_BYTES = 8;
const [FUNCTION_TYPE, GLOBAL_GET, I32_CONST, END] = [0x60, 0x23, 0x41, 0x0b];
const LETTERS = new Map([...Object.entries(VALUE_TYPES), ["x", 0x7b] as const].map(([letter, code]) => [code, letter]));

/** What a module imports, which of its functions can be reached from outside, and what each of them does. */
export interface ModuleOutline {
  /** Its function types, as `wasmFunction` takes them. A vector is `x`, and a reference is `?`. */
  signatures: string[];
  readonly importedFunctions: [name: string, signature: string][];
  /** Each has its namespace, a dot and its name. */
  readonly importedGlobals: string[];
  /** The indexes of the functions that it exports or puts in the table. */
  readonly reachable: Set<number>;
  /** By the function's index. */
  readonly effects: Map<number, Effects>;
  /** Whether it has a table or a memory of its own. */
  definesStorage: boolean;
}

/** Reads a valid module, whole or as far as its imports. It throws at anything that it does not know. */
export function outlineOf(bytes: Uint8Array, extent: "imports" | "whole"): ModuleOutline {
  const outline: ModuleOutline = {
    signatures: [],
    importedFunctions: [],
    importedGlobals: [],
    reachable: new Set(),
    effects: new Map(),
    definesStorage: false,
  };
  for (const [id, section] of new BinaryReader(bytes.subarray(PREAMBLE_BYTES)).sections()) {
    if (extent === "imports" && id > SECTION.import) break;
    if (id === SECTION.type) outline.signatures = section.list(() => readSignature(section));
    else if (id === SECTION.import) section.list(() => readImport(section, outline));
    else if (id === SECTION.table || id === SECTION.memory) outline.definesStorage ||= section.number() > 0;
    else if (id === SECTION.export) section.list(() => readExport(section, outline));
    else if (id === SECTION.element) {
      for (const { functions } of section.list(() => readElements(section))) {
        for (const index of functions) outline.reachable.add(index);
      }
    } else if (id === SECTION.code) {
      let index = outline.importedFunctions.length;
      section.list(() => outline.effects.set(index++, effectsOf(new BinaryReader(section.sized()))));
    }
  }
  return outline;
}

function readSignature(section: BinaryReader): string {
  if (section.byte() !== FUNCTION_TYPE) throw new Error("it has a type that is no function's");
  const letters = (): string => section.list(() => LETTERS.get(readType(section)) ?? "?").join("");
  const [parameters, results] = [letters(), letters()];
  return (results || "v") + parameters;
}

function readImport(section: BinaryReader, outline: ModuleOutline): void {
  const [namespace, name, kind] = [section.text(), section.text(), section.byte()];
  if (kind === KIND.function) {
    outline.importedFunctions.push([name, outline.signatures[section.number()] ?? "?"]);
    return;
  }
  if (kind === KIND.global) outline.importedGlobals.push(`${namespace}.${name}`);
  if (kind === KIND.global || kind === KIND.table) readType(section);
  // This is a global's mutability, a tag's attribute, or whether a table or a memory has a maximum.
  const flags = section.number();
  if (kind !== KIND.global) section.number();
  if (kind !== KIND.global && flags & 1) section.number();
}

function readExport(section: BinaryReader, outline: ModuleOutline): void {
  const [, kind, index] = [section.sized(), section.byte(), section.number()];
  if (kind === KIND.function) outline.reachable.add(index);
}

/** It knows the one form that a linker writes: a list of functions, at a constant or imported place in the table. */
export function readElements(section: BinaryReader): { start: number; functions: number[] } {
  const [form, opcode, start, end] = [section.number(), section.byte(), section.number(), section.byte()];
  if (form !== 0 || (opcode !== GLOBAL_GET && opcode !== I32_CONST) || end !== END) {
    throw new Error("it has an unknown kind of element segment");
  }
  return { start, functions: section.list(() => section.number()) };
}
