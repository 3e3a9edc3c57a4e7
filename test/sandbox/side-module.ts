// Assembles small WebAssembly libraries, so that the linker can be tested with no compiler.

type Bytes = readonly number[];

export interface LibraryParts {
  /** Imported functions' signatures, by name. They come first among the functions. */
  readonly imports?: Readonly<Record<string, string>>;
  /** Imported addresses, such as `GOT.func.exit`. They are the globals from 2 on, after the two bases. */
  readonly addresses?: readonly string[];
  /** Exported functions that take nothing and give an `i32`, which is the type 0. */
  readonly functions?: Readonly<Record<string, Bytes>>;
  /** Another type for those functions, and how many `i32` locals each has. */
  readonly frame?: { readonly type: number; readonly locals: number };
  /** An exported variable, at the start of the library's data. */
  readonly variable?: string;
  readonly needed?: readonly string[];
  readonly runtimePaths?: readonly string[];
  readonly weak?: readonly string[];
  /** More sections, by their ids. */
  readonly sections?: Readonly<Record<number, Bytes>>;
}

const TYPES = { i: 0x7f, d: 0x7c, r: 0x6f };
const SECTION_ORDER = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 10, 11];
const END = 0x0b;

const number = (value: number): Bytes => (value < 64 ? [value] : [(value & 127) | 128, ...number(value >> 7)]);
const sized = (bytes: Bytes): Bytes => [...number(bytes.length), ...bytes];
const list = (items: readonly Bytes[]): Bytes => [...number(items.length), ...items.flat()];
const text = (value: string): Bytes => sized([...Buffer.from(value)]);

export const constant = (value: number): Bytes => [0x41, ...number(value)];
export const call = (index: number): Bytes => [0x10, index];
export const global = (index: number): Bytes => [0x23, index];
/** Calls the address on the stack. The imported functions' types are those from 1 on. */
export const callAddress = (type: number): Bytes => [0x11, type, 0];
export const [ADD, EQUAL, DROP, LOAD, STORE] = [[0x6a], [0x46], [0x1a], [0x28, 2, 0], [0x36, 2, 0]];

export function sideModule(parts: LibraryParts): Uint8Array {
  const { imports = {}, addresses = [], functions = {}, variable, needed = [], runtimePaths = [], weak = [] } = parts;
  const types = (letters: string) => list([...letters].flatMap((letter) => (letter === "v" ? [] : [[TYPES[letter]]])));
  const imported = (name: string, ...type: number[]) => {
    const dot = name.lastIndexOf(".");
    return [...text(name.slice(0, dot)), ...text(name.slice(dot + 1)), ...type];
  };
  const { frame } = parts;
  const [names, own] = [Object.keys(imports), Object.entries(functions)];
  const subsections = [
    [1, ...sized([16, 2, 1, 0])],
    [2, ...sized(list(needed.map(text)))],
    [4, ...sized(list(weak.map((name) => [...text("env"), ...text(name), 1])))],
    [5, ...sized(list(runtimePaths.map(text)))],
  ];
  const sections: Record<number, Bytes> = {
    0: [...text("dylink.0"), ...subsections.flat()],
    1: list(["i", ...Object.values(imports)].map((one) => [0x60, ...types(one.slice(1)), ...types(one[0])])),
    2: list([
      imported("env.memory", 2, 0, 0),
      imported("env.__indirect_function_table", 1, 0x70, 0, 0),
      imported("env.__memory_base", 3, TYPES.i, 0),
      imported("env.__table_base", 3, TYPES.i, 0),
      ...addresses.map((name) => imported(name, 3, TYPES.i, 1)),
      ...names.map((name, index) => imported(`env.${name}`, 0, index + 1)),
    ]),
    3: list(own.map(() => [frame?.type ?? 0])),
    6: list(variable ? [[TYPES.i, 0, ...constant(0), END]] : []),
    7: list([
      ...own.map(([name], index) => [...text(name), 0, names.length + index]),
      ...(variable ? [[...text(variable), 3, 2 + addresses.length]] : []),
    ]),
    10: list(own.map(([, body]) => sized([...list(frame ? [[frame.locals, TYPES.i]] : []), ...body, END]))),
    ...parts.sections,
  };
  const content = SECTION_ORDER.flatMap((id) => (sections[id] ? [id, ...sized(sections[id])] : []));
  return Uint8Array.from([...Buffer.from("\0asm\x01\0\0\0"), ...content]);
}

/** An extension whose import ends the call, with the value of `code` as the exit code. The function 0 is `exit`. */
export function reporting(name: string, code: readonly Bytes[], parts: LibraryParts = {}): Uint8Array {
  return sideModule({
    ...parts,
    imports: { exit: "vi", ...parts.imports },
    functions: { [`PyInit_${name}`]: [...code.flat(), ...call(0), ...constant(0)], ...parts.functions },
  });
}
