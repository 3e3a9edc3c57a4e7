import { join } from "node:path";

/**
 * Names the files that bundled code loads from the disk. Turbopack reads these expressions, and copies what they name
 * into Next.js's standalone output, so each must stay a constant. Nothing else depends on their values.
 */
export function tracedPaths(): string[] {
  if (typeof __dirname === "undefined") return [];
  // It follows paths from this code's place in the package, which is `dist/chunks`.
  return [
    join(__dirname, "../sandbox"),
    join(__dirname, "../../../@photostructure/sqlite/package.json"),
    join(__dirname, "../../../@photostructure/sqlite/dist/index.cjs"),
    join(__dirname, "../../../@photostructure/sqlite/prebuilds"),
    join(__dirname, "../../../node-gyp-build"),
  ];
}
