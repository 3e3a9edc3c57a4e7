import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { safePaths } from "../../runtime/values/safe-path.js";
import { scratchDir } from "../support/scratch.js";

const PIECES = ["a", "A", ".", "..", "/", "\\", "\0", "%2F", " (2)", ".csv", "語".repeat(70), "\ud800", "adk-session-"];

test("any names can be written side by side below one folder, and read back", () => {
  const name = fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((pieces) => pieces.join(""));
  const scratch = scratchDir();
  let run = 0;
  fc.assert(
    fc.property(fc.uniqueArray(name, { maxLength: 12 }), (names) => {
      const outer = join(scratch, String(run++));
      mkdirSync(join(outer, "in"), { recursive: true });
      const files = [...safePaths(names).values()].map((path) => join(outer, "in", path));
      for (const [index, file] of files.entries()) {
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, String(index), { flag: "wx" });
      }
      expect(files.map((file) => Number(readFileSync(file, "utf8")))).toEqual([...names.keys()]);
      expect(files.filter((file) => !file.startsWith(join(outer, "in/")) || file.includes("/adk-session-"))).toEqual(
        [],
      );
      expect(readdirSync(outer)).toEqual(["in"]);
    }),
    { seed: 7, numRuns: 300 },
  );
});
