const MATPLOTLIB_DEFAULTS = "matplotlib/mpl-data/matplotlibrc";

/** A file as it is installed. The distribution's matplotlib draws on a web page by default, and a sandbox has none. */
export function adapted(path: string, bytes: Uint8Array): Uint8Array | string {
  if (path !== MATPLOTLIB_DEFAULTS) return bytes;
  return new TextDecoder().decode(bytes).replace(/^#backend: webagg$/im, "#backend: Agg");
}
