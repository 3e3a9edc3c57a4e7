import type { ImportTable } from "../../wasm/realm/host.js";
import type { CApi } from "./c-api.js";
import { reasonToDeny, refusal } from "./denied-symbols.js";
import { type Callable, FunctionTable, wasmFunction } from "./function-table.js";
import { type Exports, firstWith, type Library, loadOrder, noting, type Owner } from "./library.js";
import type { TypedImports } from "./library-imports.js";
import type { LinkPlan } from "./link-plan.js";
import type { Loader } from "./loader.js";

/** The JavaScript functions that libraries may call. */
export interface Provided {
  /** These take the place of the interpreter's own functions of the same names. */
  readonly replaced: ImportTable;
  /** The system calls that the interpreter has too. */
  readonly allowed: ImportTable;
  readonly extra: TypedImports;
}

/**
 * Emscripten's dynamic linking, done ahead of time: every library is linked when the instance is made, always in the
 * same order, so a function pointer in an image means the same in every worker.
 */
export class Linker {
  readonly #plan: LinkPlan;
  readonly #loader: Loader;
  readonly #provided: Provided;
  readonly #main: Owner;
  readonly #table: FunctionTable;
  /** The JavaScript functions whose addresses have been taken. */
  readonly #wrapped: Record<string, Callable> = Object.create(null);

  constructor(api: CApi, plan: LinkPlan, loader: Loader, provided: Provided) {
    this.#plan = plan;
    this.#loader = loader;
    this.#provided = provided;
    this.#main = { path: "", memoryBase: 0, exports: api as unknown as Exports };
    this.#table = new FunctionTable(api.__indirect_function_table, plan.slots, slotsFor(plan));
  }

  link(): void {
    const { libraries } = this.#loader;
    for (const side of this.#plan.modules) {
      const exports = Object.create(null);
      libraries.set(side.path, { ...side, exports, needs: new Set(), offsets: [], addresses: new Map() });
    }
    for (const library of libraries.values()) {
      for (const need of library.needed.flatMap((path) => libraries.get(path) ?? [])) library.needs.add(need);
      noting(library, () => this.#instantiate(library));
    }
    for (const library of libraries.values()) noting(library, () => this.#bindAddresses(library));
  }

  #instantiate(library: Library): void {
    const tableBase = this.#table.reserve(library.tableSize);
    const bases: Record<string, unknown> = { __memory_base: library.memoryBase, __table_base: tableBase };
    const tables = [bases, this.#provided.replaced, this.#main.exports, this.#provided.allowed];
    const imports: Record<string, Record<string, unknown>> = Object.create(null);
    for (const { module: namespace, name } of WebAssembly.Module.imports(library.module)) {
      let value: unknown;
      if (namespace.startsWith("GOT.")) {
        value = new WebAssembly.Global({ value: "i32", mutable: true }, 0);
        library.offsets.push([name, value as WebAssembly.Global]);
      } else {
        value = tables.find((table) => Object.hasOwn(table, name))?.[name] ?? this.#late(library, name);
      }
      imports[namespace] ??= Object.create(null) as Record<string, unknown>;
      imports[namespace][name] = value;
    }
    library.exports = new WebAssembly.Instance(library.module, imports).exports as Exports;
  }

  /** As in Emscripten, a call to another library goes through JavaScript, which forgives Fortran's loose signatures. */
  #late(library: Library, name: string): Callable {
    let target: Callable | undefined;
    return (...args) => {
      target ??= this.#callee(library, name);
      return target(...args);
    };
  }

  #callee(library: Library, name: string): Callable {
    const own = firstWith(name, loadOrder(library).reverse())?.exports[name] ?? this.#extra(name)?.[1];
    if (own) return own as Callable;
    const stranger = firstWith(name, this.#loader.libraries.values());
    if (!stranger) return refusal(name);
    return (...args) => {
      const problem = this.#loader.load(stranger);
      if (problem) throw new Error(`it called ${name} in ${problem}`);
      return (stranger.exports[name] as Callable)(...args);
    };
  }

  /** The definition that is loaded first wins, so that C++ has one copy of each type's identity and static variable. */
  #bindAddresses(library: Library): void {
    const missing = library.needed.find((path) => !this.#loader.libraries.has(path));
    if (missing) throw new Error(`it needs ${missing}, which no granted package holds`);
    const { sharesAddresses } = this.#plan;
    const scope = [this.#main, ...(sharesAddresses ? loadOrder(library) : loadOrder(library).reverse())];
    for (const [name, entry] of library.offsets) {
      const owner = firstWith(name, scope) ?? (sharesAddresses ? this.#outsideOwner(library, name) : undefined);
      if (owner) entry.value = this.#addressOf(owner, name);
      else if (!library.weak.has(name)) throw new Error(`undefined symbol ${name}`);
    }
    for (const name of Object.keys(library.exports)) library.addresses.set(name, this.#addressOf(library, name));
  }

  /** Looks among the JavaScript functions, and then among the libraries that this one does not say that it needs. */
  #outsideOwner(library: Library, name: string): Owner | undefined {
    const { allowed } = this.#provided;
    const signature = this.#plan.signatures.get(name);
    const provided =
      signature && Object.hasOwn(allowed, name) ? ([signature, allowed[name]] as const) : this.#extra(name);
    if (provided) return this.#wrap(name, ...provided);
    if (library.weak.has(name)) return undefined;
    const stranger = firstWith(name, this.#loader.libraries.values());
    if (stranger) library.needs.add(stranger);
    const isDenied = reasonToDeny(name) !== undefined || library.exports[`__em_js__${name}`] !== undefined;
    return stranger ?? (isDenied ? this.#wrap(name, signature ?? "v", refusal(name)) : undefined);
  }

  #extra(name: string): TypedImports[string] | undefined {
    return Object.hasOwn(this.#provided.extra, name) ? this.#provided.extra[name] : undefined;
  }

  #wrap(name: string, signature: string, callable: unknown): Owner {
    this.#wrapped[name] ??= wasmFunction(signature, callable);
    return { path: "JavaScript", memoryBase: 0, exports: this.#wrapped };
  }

  #addressOf({ path, memoryBase, exports }: Owner, name: string): number {
    const symbol = exports[name];
    return typeof symbol === "function"
      ? this.#table.slotOf(`${path}\0${name}`, symbol)
      : memoryBase + (symbol?.value ?? 0);
  }
}

/** The most slots that linking can take: the libraries' own, and one for each function that may need an address. */
function slotsFor({ modules }: LinkPlan): number {
  const addressed = new Set<string>();
  let count = 0;
  for (const { module, tableSize } of modules) {
    count += tableSize + WebAssembly.Module.exports(module).filter(({ kind }) => kind === "function").length;
    for (const { module: namespace, name } of WebAssembly.Module.imports(module)) {
      if (namespace.startsWith("GOT.")) addressed.add(name);
    }
  }
  return count + addressed.size;
}
