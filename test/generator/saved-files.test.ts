import { describe, expect, test } from "vitest";
import { buildProject } from "../../cli/build-project.js";
import { openProject } from "../../cli/project-files.js";
import { compileSpec } from "../../generator/compile.js";
import { MAX_FILE_BYTES } from "../../generator/source/text-file.js";
import { scratchProject } from "../support/scratch.js";

const PLAIN = `version: 1
agents:
  main:
    model: openai/gpt-5
    instruction: |
      Be brief.
      Be kind.
`;

function build(files: Record<string, string | Uint8Array>) {
  const folder = scratchProject(files);
  const project = openProject(folder.path("spec"), folder.path("generated"));
  return { folder, project, diagnostics: buildProject(project, "write").diagnostics };
}

function moduleOf(text: string, others = {}) {
  const { folder, diagnostics } = build({ "spec/app.agent.yaml": text, ...others });
  expect(diagnostics).toEqual([]);
  return folder.read("generated/app.ts");
}

function specOf(text: string) {
  const { project, diagnostics } = build({ "spec/app.agent.yaml": text });
  expect(diagnostics).toEqual([]);
  return compileSpec("spec/app.agent.yaml", project).result?.spec;
}

const padded = (bytes: number) => `${PLAIN}#`.padEnd(bytes, "x");

describe("how a spec is saved does not change its output", () => {
  test.each([
    ["a BOM", `\ufeff${PLAIN}`],
    ["CRLF", PLAIN.replaceAll("\n", "\r\n")],
    ["CR", PLAIN.replaceAll("\n", "\r")],
    ["a leading ---", `---\n${PLAIN}`],
    ["a trailing ---", `${PLAIN}---\n# Nothing more.\n`],
    ["comments", `# About.\n${PLAIN.replace("main:", "main: # The only one.")}# End.`],
    ["wider indentation", PLAIN.replace(/^ +/gm, "$&$&")],
    ["a merge key", PLAIN.replace("model:", "<<: { model: gemini/other }\n    model:")],
    ["the largest size", padded(MAX_FILE_BYTES)],
  ])("%s", (_, text) => {
    expect(moduleOf(text)).toBe(moduleOf(PLAIN));
  });

  test("an instruction file with a BOM and CRLF", () => {
    const spec = PLAIN.replace(/\|.*/s, "{ file: prompts/main.md }");
    expect(moduleOf(spec, { "spec/prompts/main.md": "\ufeffBe brief.\r\nBe kind.\r\n" })).toBe(moduleOf(PLAIN));
  });

  test("a .yml file in a subfolder reads paths from where it lies", () => {
    const { folder } = build({
      "spec/team/app.agent.yml": PLAIN.replace(/\|.*/s, "{ file: main.md }"),
      "spec/team/main.md": "From the subfolder.",
    });
    expect(folder.read("generated/app.ts")).toContain("From the subfolder.");
  });
});

describe("values arrive as typed", () => {
  test("anchors and merge keys share settings, and a map's own keys win", () => {
    const spec = specOf(`version: 1
root: main
agents:
  other: &common { model: openai/gpt-5, instruction: Shared., history: none }
  main: { instruction: Own., <<: *common, transfer: [other] }
`);
    expect(spec?.agents.get("main")).toMatchObject({ model: "openai/gpt-5", instruction: "Own.", history: "none" });
  });

  test("names and text in any script", () => {
    const spec = specOf(`version: 1
state: { 主题: string }
agents:
  помощник: { model: openai/gpt-5, instruction: "اكتب {主题} 🌧" }
`);
    expect(spec?.agents.get("помощник")).toMatchObject({ instruction: "اكتب {主题} 🌧" });
  });

  test.each(["", "%YAML 1.1\n---\n"])("no, on and dates stay text after %j", (start) => {
    const spec = specOf(`${start}${PLAIN}types:\n  Word: { enum: [no, on, 2024-01-01, 12:30] }\n`);
    expect(spec?.types.get("Word")?.type).toEqual({ kind: "enum", values: ["no", "on", "2024-01-01", "12:30"] });
  });

  test("numbers and booleans under env", () => {
    const values = ["8080", "1.10", "007", "0x1F", "1e3", "True", "no", ".inf", "12345678901234567890"];
    const lines = values.map((value, index) => `      V${index}: ${value}\n`).join("");
    const spec = specOf(`${PLAIN}    tools: [python]\nsandboxes:\n  python:\n    env:\n${lines}`);
    expect(Object.values(spec?.sandboxes.get("python")?.env ?? {})).toEqual(values);
  });
});

describe("a file that cannot be read is refused with the cause", () => {
  const aliases = `a: &a ${"x".repeat(2 ** 20)}\nb: [${"*a, ".repeat(9)}]`;
  test.each([
    ["UTF-16", Buffer.from(`\ufeff${PLAIN}`, "utf16le"), "unreadable-file", "save it as UTF-8"],
    ["Latin-1", Buffer.from(`${PLAIN}# café\n`, "latin1"), "unreadable-file", "save it as UTF-8"],
    ["one byte too large", padded(MAX_FILE_BYTES + 1), "limit-exceeded", "2 MiB"],
    ["deep brackets", "[".repeat(1_000_000), "limit-exceeded", "64 levels"],
    ["deep dashes", "- ".repeat(500_000), "limit-exceeded", "64 levels"],
    ["aliases of long text", aliases, "limit-exceeded", "8 MiB"],
  ])("%s", (_, bytes, code, cause) => {
    const { folder, diagnostics } = build({ "spec/app.agent.yaml": bytes });
    expect(diagnostics).toMatchObject([{ code, message: expect.stringContaining(cause) }]);
    expect(folder.has("generated")).toBe(false);
  });

  test("a BOM and CRLF do not move an error", () => {
    const { diagnostics } = build({
      "spec/app.agent.yaml": `\ufeff${PLAIN.replace("1", "2").replaceAll("\n", "\r\n")}`,
    });
    expect(diagnostics).toMatchObject([{ line: 1, column: 10, sourceLine: "version: 2" }]);
  });
});
