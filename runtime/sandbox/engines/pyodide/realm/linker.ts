import { type AddressSpace, cString } from "./address-space.js";
import type { ImportTable } from "./host.js";

/** Where libc's record of an open library holds its path. */
const HANDLE_PATH_OFFSET = 36;

/** A package's compiled library, and the place that it has in every instance. */
export interface SideModule {
  /** As Python sees it. */
  readonly path: string;
  readonly module: WebAssembly.Module;
  /** The byte before this address says whether its constructors have run, so that the fact is part of an image. */
  readonly memoryBase: number;
  readonly tableSize: number;
  /** The file names of the libraries that it uses. */
  readonly needed: readonly string[];
  /** The imports that may stay undefined. */
  readonly weak: readonly string[];
}

export interface LinkPlan {
  readonly modules: readonly SideModule[];
  /** Why each other library cannot be linked, by its path. */
  readonly refused: ReadonlyMap<string, string>;
  /** The end of the libraries' data. */
  readonly memoryEnd: number;
  /** Functions' places in the table. Finding one is slow, so the first instance notes them for the rest. */
  readonly slots: Map<string, number>;
}

type Callable = (...args: unknown[]) => unknown;
type Exports = Readonly<Record<string, Callable | WebAssembly.Global | undefined>>;

interface Library {
  readonly path: string;
  readonly memoryBase: number;
  readonly needed: readonly string[];
  exports: Exports;
  problem?: string;
  /** What `dlsym` answers. */
  readonly addresses: Map<string, number>;
}

/**
 * Emscripten's dynamic linking, done ahead of time: every library is linked when the instance is made, always in the
 * same order, so a function pointer in an image means the same in every worker. `dlopen` then changes only memory.
 * A library can import the interpreter's exports, other libraries' exports and the allowed system calls.
 */
export class Linker {
  readonly #space: AddressSpace;
  readonly #plan: LinkPlan;
  readonly #libraries = new Map<string, Library>();
  readonly #slotsOfFunctions = new Map<unknown, number>();
  #scannedSlots = 0;

  constructor(space: AddressSpace, plan: LinkPlan) {
    this.#space = space;
    this.#plan = plan;
  }

  get imports(): ImportTable {
    const pathOf = (handle: number): string => this.#space.path(handle + HANDLE_PATH_OFFSET);
    return {
      _dlopen_js: (handle: number) => {
        const path = pathOf(handle);
        const library = this.#libraries.get(path);
        if (!library) {
          return this.#fail(`${path}: ${this.#plan.refused.get(path) ?? "only a granted package's library can load"}`);
        }
        const scope = this.#scopeOf(library);
        const broken = scope.find(({ problem }) => problem);
        if (broken) return this.#fail(`${broken.path}: ${broken.problem}`);
        for (const member of scope) this.#construct(member);
        return 1;
      },
      _dlsym_js: (handle: number, symbol: number) => {
        const name = this.#space.path(symbol);
        return this.#libraries.get(pathOf(handle))?.addresses.get(name) ?? this.#fail(`undefined symbol ${name}`);
      },
    };
  }

  /**
   * Libraries call the functions in `replaced` instead of the interpreter's own of the same names. A library that
   * cannot be linked fails only the import that needs it.
   */
  link(allowed: ImportTable, replaced: ImportTable): void {
    const exports = this.#space.api() as unknown as Exports;
    const main: Library = { path: "", memoryBase: 0, needed: [], exports, addresses: new Map() };
    const provided = [replaced, exports, allowed];
    const bindings = this.#plan.modules.map((side) => {
      const library: Library = { ...side, exports: {}, addresses: new Map() };
      this.#libraries.set(side.path, library);
      return [library, noting(library, () => this.#instantiate(side, library, main, provided))] as const;
    });
    for (const [library, bind] of bindings) if (bind) noting(library, bind);
  }

  /** Gives the step that fills the library's global offset table, which must wait for all the other libraries. */
  #instantiate(
    side: SideModule,
    library: Library,
    main: Library,
    provided: readonly Readonly<Record<string, unknown>>[],
  ): () => void {
    const tableBase = this.#space.api().__indirect_function_table.grow(side.tableSize);
    const bases: Record<string, unknown> = { __memory_base: side.memoryBase, __table_base: tableBase };
    const offsets: [name: string, entry: WebAssembly.Global][] = [];
    let scope: Library[] = [];
    const ownerOf = (name: string): Library | undefined => scope.find(({ exports }) => exports[name]);
    const late = (name: string): Callable => {
      let target: Callable | undefined;
      return (...args) => {
        target ??= ownerOf(name)?.exports[name] as Callable | undefined;
        if (!target) throw new Error(`it called ${name}, which the sandbox does not provide`);
        return target(...args);
      };
    };

    const imports: Record<string, Record<string, unknown>> = Object.create(null);
    for (const { module: namespace, name } of WebAssembly.Module.imports(side.module)) {
      let value: unknown;
      if (namespace.startsWith("GOT.")) {
        value = new WebAssembly.Global({ value: "i32", mutable: true }, 0);
        offsets.push([name, value as WebAssembly.Global]);
      } else {
        value = [bases, ...provided].find((table) => Object.hasOwn(table, name))?.[name] ?? late(name);
      }
      imports[namespace] ??= Object.create(null) as Record<string, unknown>;
      imports[namespace][name] = value;
    }
    library.exports = new WebAssembly.Instance(side.module, imports).exports as Exports;

    return () => {
      const missing = side.needed.find((file) => !this.#named(file));
      if (missing) throw new Error(`it needs ${missing}, which no granted package holds`);
      scope = [main, ...this.#scopeOf(library).reverse()];
      for (const [name, entry] of offsets) {
        const owner = ownerOf(name);
        if (owner) entry.value = this.#addressOf(owner, name);
        else if (!side.weak.includes(name)) throw new Error(`undefined symbol ${name}`);
      }
      for (const name of Object.keys(library.exports)) library.addresses.set(name, this.#addressOf(library, name));
    };
  }

  /** C compares function pointers, so a function that is already in the table keeps its slot. */
  #addressOf(owner: Library, name: string): number {
    const symbol = owner.exports[name];
    if (typeof symbol !== "function") return owner.memoryBase + (symbol?.value ?? 0);
    const table = this.#space.api().__indirect_function_table;
    const key = `${owner.path}\0${name}`;
    let slot = this.#plan.slots.get(key);
    if (slot === undefined) {
      for (; this.#scannedSlots < table.length; this.#scannedSlots++) {
        this.#slotsOfFunctions.set(table.get(this.#scannedSlots), this.#scannedSlots);
      }
      slot = this.#slotsOfFunctions.get(symbol) ?? table.length;
      this.#plan.slots.set(key, slot);
    }
    if (slot === table.length) table.grow(1, symbol);
    return slot;
  }

  /** A library and all that it needs, each after its own needs. */
  #scopeOf(library: Library, seen = new Set<Library>()): Library[] {
    if (seen.has(library)) return [];
    seen.add(library);
    const needed = library.needed.flatMap((file) => this.#named(file) ?? []);
    return [...needed.flatMap((other) => this.#scopeOf(other, seen)), library];
  }

  #named(file: string): Library | undefined {
    return [...this.#libraries.values()].find(({ path }) => path.endsWith(`/${file}`));
  }

  #construct({ memoryBase, exports }: Library): void {
    if (this.#space.view.getUint8(memoryBase - 1)) return;
    this.#space.view.setUint8(memoryBase - 1, 1);
    for (const step of [exports.__wasm_apply_data_relocs, exports.__wasm_call_ctors]) {
      if (typeof step === "function") step();
    }
  }

  /** Sets what `dlerror` reports. */
  #fail(message: string): 0 {
    const api = this.#space.api();
    const format = cString(message.replaceAll("%", "%%"));
    const address = api.malloc(format.length);
    if (address === 0) return 0;
    this.#space.bytes(address, format.length).set(format);
    api.__dl_seterr(address, 0);
    api.free(address);
    return 0;
  }
}

function noting<Result>(library: Library, step: () => Result): Result | undefined {
  try {
    return step();
  } catch (error) {
    library.problem = String(error).replace(/^Error: /, "");
    return undefined;
  }
}
