/** What packages of Pyodide's distribution assume of stock Pyodide, and what takes its place, by the file. */
const CHANGES = new Map<string, readonly [found: RegExp, replacement: string]>([
  // matplotlib draws on a web page by default.
  ["matplotlib/mpl-data/matplotlibrc", [/^#backend: webagg$/im, "#backend: Agg"]],
  // scikit-learn asks this module for the libraries that have threads. There are none, and it would ask through ctypes.
  ["threadpoolctl.py", [/self\._find_libraries_(with_dl_iterate_phdr|pyodide)\(\)/g, "pass"]],
]);

/** A file as it is installed. */
export function adapted(path: string, bytes: Uint8Array): Uint8Array | string {
  const change = CHANGES.get(path);
  return change ? new TextDecoder().decode(bytes).replace(...change) : bytes;
}
