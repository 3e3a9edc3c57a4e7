import { readdirSync, readFileSync } from "node:fs";
import { packageFile } from "../../runtime/machine/package-file.js";

export const read = (path: string) => readFileSync(packageFile(path), "utf8");

export const PAGES = [
  "README.md",
  ...readdirSync(packageFile("docs"), { recursive: true, encoding: "utf8" }).flatMap((name) =>
    name.endsWith(".md") ? `docs/${name.replaceAll("\\", "/")}` : [],
  ),
];

/** The pages that a reader follows from top to bottom. */
export const GUIDES = PAGES.filter((page) => page === "docs/tutorial.md" || page.startsWith("docs/how-to/"));

/** A page's fenced blocks, each with the prose since the one before. */
export const samplesOf = (page: string) =>
  Array.from(read(page).matchAll(/(.*?)^```(\w*)\n(.*?)^```$/gmsy), ([, prose, language, code], index) => ({
    page,
    prose,
    language,
    code,
    name: `${page.replace(/\W/g, "_")}_${index}`,
  }));

export type Sample = ReturnType<typeof samplesOf>[number];
