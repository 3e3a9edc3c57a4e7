import { join } from "node:path";

/**
 * Names the files that bundled code loads from the disk. Next.js reads these expressions, and copies what they name
 * into its standalone output, so each must stay a constant. Nothing else depends on their values.
 */
export function tracedPaths(): unknown[] {
  // The webpack build follows an import that it leaves alone. The specifier is in two parts, for the tools that read
  // these sources and cannot resolve it, and the package's build joins them. The `catch` lets esbuild pass
  // over it where the package is installed under another name.
  const forWebpack = (): Promise<unknown> => import(/* webpackIgnore: true */ "adk-gen" + "/traced").catch(() => {});
  if (typeof __dirname === "undefined") return [forWebpack];
  // Turbopack follows paths from this code's place in the package, which is `dist/chunks`.
  return [
    forWebpack,
    join(__dirname, "../sandbox"),
    join(__dirname, "../../../@photostructure/sqlite/package.json"),
    join(__dirname, "../../../@photostructure/sqlite/dist/index.cjs"),
    join(__dirname, "../../../@photostructure/sqlite/prebuilds"),
    join(__dirname, "../../../node-gyp-build"),
  ];
}
