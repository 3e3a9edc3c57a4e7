import { type AddressSpace, cString } from "../../wasm/realm/address-space.js";
import type { ImportTable } from "../../wasm/realm/host.js";
import type { CApi } from "./c-api.js";
import { type Library, loadOrder } from "./library.js";

/** Where libc's record of an open library holds a copy of its file, that copy's size, and its path. */
const HANDLE = { file: 28, fileSize: 32, path: 36 } as const;

/** `dlopen` and `dlsym`, for libraries that are already linked. They change only memory. */
export class Loader {
  /** By their paths. */
  readonly libraries = new Map<string, Library>();
  readonly #space: AddressSpace<CApi>;
  readonly #refused: ReadonlyMap<string, string>;

  constructor(space: AddressSpace<CApi>, refused: ReadonlyMap<string, string>) {
    this.#space = space;
    this.#refused = refused;
  }

  get imports(): ImportTable {
    const pathOf = (handle: number): string => this.#space.path(handle + HANDLE.path);
    return {
      _dlopen_js: (handle: number) => {
        this.#freeFile(handle);
        const path = pathOf(handle);
        const library = this.#find(path);
        const problem = library
          ? this.load(library)
          : `${path}: ${this.#refused.get(path) ?? "only a granted package's library can load"}`;
        return problem ? this.#fail(problem) : 1;
      },
      _dlsym_js: (handle: number, symbol: number) => {
        const name = this.#space.path(symbol);
        return this.#find(pathOf(handle))?.addresses.get(name) ?? this.#fail(`undefined symbol ${name}`);
      },
    };
  }

  /** Runs the constructors of a library and of all that it needs, once in each session, or says why it cannot. */
  load(library: Library): string | undefined {
    if (this.#isConstructed(library)) return undefined;
    const order = loadOrder(library);
    const broken = order.find(({ problem }) => problem);
    if (broken) return `${broken.path}: ${broken.problem}`;
    for (const member of order) this.#construct(member);
    return undefined;
  }

  /** A bare file name is looked for among all the libraries, and a path may have `..` in it. */
  #find(path: string): Library | undefined {
    if (!path.includes("/")) return [...this.libraries.values()].find((other) => other.path.endsWith(`/${path}`));
    const parts: string[] = [];
    for (const part of path.split("/")) {
      if (part === "..") parts.pop();
      else if (part !== "" && part !== ".") parts.push(part);
    }
    return path.startsWith("/") ? this.libraries.get(`/${parts.join("/")}`) : undefined;
  }

  #isConstructed({ memoryBase }: Library): boolean {
    return this.#space.view.getUint8(memoryBase - 1) !== 0;
  }

  #construct(library: Library): void {
    if (this.#isConstructed(library)) return;
    this.#space.bytes(library.memoryBase - 1, 1).fill(1);
    for (const step of [library.exports.__wasm_apply_data_relocs, library.exports.__wasm_call_ctors]) {
      if (typeof step === "function") step();
    }
  }

  /** libc reads the whole file for other threads, and never frees it. It would fill the base and every image. */
  #freeFile(handle: number): void {
    const address = this.#space.word(handle + HANDLE.file);
    if (address === 0) return;
    this.#space.bytes(address, this.#space.word(handle + HANDLE.fileSize)).fill(0);
    this.#space.api().free(address);
    this.#space.setWords(handle + HANDLE.file, 0, 0);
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
