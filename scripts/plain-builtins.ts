import type { Plugin } from "esbuild";

const NAMESPACE = "plain-builtin";

/**
 * Takes from some of Node's modules only the exports that are used. Importing one reads every export, and so loads what
 * Node would otherwise put off: `node:fs` its streams and promises, and `node:util` worker threads, among others.
 */
export function plainBuiltins(): Plugin {
  return {
    name: "plain-builtins",
    setup(build) {
      build.onResolve({ filter: /^node:(fs|util|crypto)$/ }, ({ path }) => ({ path, namespace: NAMESPACE }));
      build.onLoad({ filter: /./, namespace: NAMESPACE }, async ({ path }) => {
        const names = Object.keys(await import(path)).filter((name) => name !== "default");
        const lines = names.map((name) => `export const ${name} = /* @__PURE__ */ take("${name}");`);
        return { contents: [`const take = (name) => process.getBuiltinModule("${path}")[name];`, ...lines].join("\n") };
      });
    },
  };
}
