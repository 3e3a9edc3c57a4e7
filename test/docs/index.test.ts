import { existsSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { PAGES, read } from "../support/manual.js";

const INDEX = "docs/README.md";
const { files, version } = JSON.parse(read("package.json"));

const proseOf = (page) => read(page).replace(/^```.*?^```$/gms, "");

const linksOf = (page) =>
  Array.from(proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g), ([, path, anchor]) => ({
    target: path ? posix.join(posix.dirname(page), path) : page,
    anchor,
  }));

const anchorsOf = (page) =>
  proseOf(page)
    .match(/(?<=^#+ ).*/gm)
    .map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );

/** npm packs the README and the licence whatever `files` says. */
const isPacked = (path) => ["README.md", "LICENSE", ...files].some((entry) => `${path}/`.startsWith(`${entry}/`));

test("the index has four parts, and lists every page", () => {
  expect(read(INDEX).match(/(?<=^## ).*/gm)).toEqual(["Tutorial", "How-tos", "Reference", "Design"]);
  const listed = [INDEX, "README.md", ...linksOf(INDEX).map(({ target }) => target)];
  expect(PAGES.filter((page) => !listed.includes(page))).toEqual([]);
});

test.each([...PAGES, "CHANGELOG.md"])("each link of %s leads to a file of the package, and to a heading", (page) => {
  const broken = linksOf(page).filter(
    ({ target, anchor }) =>
      !existsSync(packageFile(target)) || !isPacked(target) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test("the changelog and the manual name this version", () => {
  expect(/^## (.*)/m.exec(read("CHANGELOG.md"))[1]).toBe(version);
  expect(new Set(PAGES.flatMap((page) => read(page).match(/adk-gen-[\d.]+tgz/g) ?? []))).toEqual(
    new Set([`adk-gen-${version}.tgz`]),
  );
});
