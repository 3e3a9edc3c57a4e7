import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MountCopies } from "../../cli/testing/mount-copies.js";
import { scratchDir } from "../support/scratch.js";
import { ON_LINUX } from "../support/systems.js";

const latin1 = (...parts: string[]) => Buffer.from(join(...parts), "latin1");

test.runIf(ON_LINUX)("a test's copy of a mount keeps names that are not UTF-8", () => {
  const from = scratchDir();
  mkdirSync(latin1(from, "é"));
  writeFileSync(latin1(from, "é", "ü"), "tea");
  symlinkSync(latin1(from, "é", "ü"), latin1(from, "ñ"));
  const copies = new MountCopies(
    { sandboxes: { python: { mounts: { "/out": { from, access: "read-write" } } } } },
    from,
  );
  onTestFinished(() => copies.remove());
  const copy = copies.make().sandboxes.python.mounts["/out"].from;
  writeFileSync(latin1(from, "é", "ü"), "changed since");
  expect(readFileSync(latin1(copy, "ñ"), "utf8")).toBe("tea");
});
