/** A package's compiled library, and the place that it has in every instance. */
export interface SideModule {
  /** As Python sees it. */
  readonly path: string;
  readonly module: WebAssembly.Module;
  /** The byte before this address says whether its constructors have run, so that the fact is part of an image. */
  readonly memoryBase: number;
  readonly tableSize: number;
  /** The libraries that it uses, by their paths. One that no package holds has only its file name. */
  readonly needed: readonly string[];
  /** The imports that may stay undefined. */
  readonly weak: ReadonlySet<string>;
}

export interface LinkPlan {
  readonly modules: readonly SideModule[];
  /** Why each other library cannot be linked, by its path. */
  readonly refused: ReadonlyMap<string, string>;
  /** The end of the libraries' data. */
  readonly memoryEnd: number;
  /** Functions' places in the table. Finding one is slow, so the first instance notes them for the rest. */
  readonly slots: Map<string, number>;
  /**
   * Whether addresses are shared between libraries as Emscripten shares them. On a base of release 0.1.0 they are not,
   * because its images hold addresses for which each library looked only in itself and in what it needs.
   */
  readonly sharesAddresses: boolean;
  /** Whether a library could keep state outside memory, where no reset reaches it. */
  readonly keepsState: boolean;
  /** The types of the interpreter's imported functions, as `wasmFunction` takes them. */
  readonly signatures: ReadonlyMap<string, string>;
}

export const NO_LIBRARIES: LinkPlan = {
  modules: [],
  refused: new Map(),
  memoryEnd: 0,
  slots: new Map(),
  sharesAddresses: true,
  keepsState: false,
  signatures: new Map(),
};
