import { cpSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { buildProject, resolveAndBuild } from "../../cli/build-project.js";
import { findSpecs, readerAt } from "../../cli/project-files.js";
import { CATALOGUE } from "../../generator/diagnostics/catalogue.js";
import { renderDiagnostic } from "../../generator/diagnostics/render.js";
import { generate } from "../../generator/generate.js";
import { slashedPath } from "../../runtime/machine/host-path.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { scratchDir } from "../support/scratch.js";
import { folders } from "./generate-text.js";

const CASES = packageFile("test/generator/cases");

async function diagnosticsOfCase(code: string) {
  const dir = scratchDir();
  cpSync(join(CASES, code), dir, { recursive: true });
  mkdirSync(join(dir, "spec"), { recursive: true });
  const project = { dir, folders, read: readerAt(dir) };
  vi.stubEnv("ADK_GEN_CACHE_DIR", scratchDir());
  const resolves = code.includes("package");
  if (!resolves && !/-(output|wheel)$/.test(code)) return generate(findSpecs(project), project).diagnostics;
  const { diagnostics } = resolves ? await resolveAndBuild(project) : buildProject(project, "check");
  return diagnostics.map((one) => ({ ...one, file: slashedPath(dir, one.file) }));
}

/** Only uv can give these, so `test/native/packages.test.ts` holds their cases. */
const NEED_UV = ["partial-lock"];
const CODES = Object.keys(CATALOGUE).filter((code) => !NEED_UV.includes(code));

describe("the catalogue", () => {
  test("has one case folder for each code", () => {
    expect(readdirSync(CASES).sort()).toEqual(CODES.toSorted());
  });

  test.each(CODES)("%s is reported as its folder expects", async (code) => {
    const diagnostics = await diagnosticsOfCase(code);
    expect(diagnostics.map((one) => one.code)).toContain(code);
    await expect(diagnostics.map(renderDiagnostic).join("")).toMatchFileSnapshot(join(CASES, code, "expected.txt"));
  });
});
