import type { ImportTable } from "./host.js";

/**
 * Links a module to the allowed functions and to nothing else: every other import traps. None of the JavaScript
 * that was published with it is ever loaded, so its bridges to JavaScript have nothing to call.
 */
export function sealedImports(
  module: WebAssembly.Module,
  allowed: ImportTable,
  constructing = (): boolean => false,
): Record<string, Record<string, unknown>> {
  const imports: Record<string, Record<string, unknown>> = {};
  for (const { module: namespace, name, kind } of WebAssembly.Module.imports(module)) {
    imports[namespace] ??= {};
    // The only globals are addresses of JavaScript functions, such as WebGL's. They stay null.
    if (kind === "global") imports[namespace][name] = new WebAssembly.Global({ value: "i32", mutable: true }, 0);
    else imports[namespace][name] = Object.hasOwn(allowed, name) ? allowed[name] : trap(name, constructing);
  }
  return imports;
}

/** Pyodide's static constructors set up its bridge. While they run, its functions do nothing. */
function trap(name: string, constructing: () => boolean): () => null {
  return () => {
    if (constructing()) return null;
    throw new Error(`it called ${name}, which the sandbox does not provide`);
  };
}
