// TypeScript declares WebAssembly only in its DOM library, which does not belong in a Node package.
declare namespace WebAssembly {
  class Module {
    constructor(bytes: Uint8Array);
    static customSections(module: Module, name: string): ArrayBuffer[];
    static exports(module: Module): { name: string; kind: string }[];
    static imports(module: Module): { module: string; name: string; kind: string }[];
  }
  class Instance {
    constructor(module: Module, imports: Record<string, Record<string, unknown>>);
    readonly exports: unknown;
  }
  class Memory {
    readonly buffer: ArrayBuffer;
    grow(pages: number): number;
  }
  class Table {
    readonly length: number;
    grow(count: number, value?: unknown): number;
    set(index: number, value: unknown): void;
    get(index: number): (...args: number[]) => number;
  }
  class Global {
    constructor(type: { value: "i32"; mutable: boolean }, value: number);
    value: number;
  }
}
