import { describe, expect, test } from "vitest";
import { generate } from "../../generator/generate.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { FILES } from "./importing-project.js";

function generated(files: Record<string, string>, only = Object.keys(files)) {
  const read = (path) => (path in files ? Buffer.from(files[path]) : "there is no such file");
  const specs = only.filter((path) => path.endsWith(".agent.yaml"));
  return generate(specs, { dir: packageFile("project"), folders: { spec: "spec", generated: "generated" }, read });
}

const problems = (files) =>
  generated(files).diagnostics.map(({ file, line, code, message }) => `${file}:${line} ${code}: ${message}`);

describe("an imported spec", () => {
  const { files, diagnostics } = generated(FILES);

  test("keeps its own defaults and paths, and comes in once by two routes", () => {
    expect(diagnostics).toEqual([]);
    const module = files.get("generated/shop.ts");
    expect(module).toMatch(/clerk: \{[^}]*model: "openai\/small"[^}]*"Serve \{region\}\."[^}]*turns: 7/);
    expect(module).toMatch(/front: \{[^}]*model: "openai\/large"/);
    expect(module).toContain('from: "spec/shared/data"');
    expect(module.match(/^import type .*/gm)).toEqual([
      'import type { Cents } from "./money.js";',
      'import type { OrdersHandlers } from "./orders.js";',
    ]);
    expect(module).not.toContain("export type Cents");
  });

  test("is named on the grants page beside each grant that it brings", () => {
    const page = files.get("generated/shop.grants.md");
    expect(page).toContain(
      "`/data`, read-only, from `spec/shared/data` (imported from `spec/shared/orders.agent.yaml`)",
    );
    expect(page).toContain("| call | the function `half` | itself |");
  });

  test("is built with its importer, though it lies outside the spec folder", () => {
    const outside = {
      "spec/a.agent.yaml": "version: 1\nimports: [../lib/b.agent.yaml]\n",
      "lib/b.agent.yaml": "version: 1\n",
    };
    expect([...generated(outside, ["spec/a.agent.yaml"]).files.keys()]).toContain("generated/b.ts");
  });

  test("has its mistake reported once, in its own file", () => {
    const broken = { ...FILES, "spec/shared/money.agent.yaml": "version: 1\ntypes:\n  Cents: integr\n" };
    expect(problems(broken)).toEqual([expect.stringMatching(/^spec\/shared\/money.agent.yaml:3 unknown-type/)]);
  });

  test("may give its importer the root", () => {
    const app = { ...FILES, "spec/desk.agent.yaml": "version: 1\nimports: [shared/orders.agent.yaml]\nroot: clerk\n" };
    expect(generated(app).files.get("generated/desk.ts")).toContain("adk.AppOptions<OrdersHandlers, ");
  });

  test("has its paths checked against the items that its importer gives it", () => {
    const found = problems({
      "spec/lib.agent.yaml":
        "version: 1\nstate: { claim?: json }\nagents:\n  scorer: { model: openai/m, instruction: '{claim.id}' }\n",
      "spec/app.agent.yaml":
        "version: 1\nimports: [lib.agent.yaml]\nstate: { ids: list<string> }\nagents:\n  all: { map: { over: ids, as: claim, agent: scorer } }\n",
    });
    expect(found).toEqual([expect.stringMatching(/^spec\/lib.agent.yaml:4 unknown-field: .*string has no field "id"/)]);
  });
});

test.each([
  ["types: { X: string }", "types: { X: string }"],
  ["state: { x: string }", "state: { x?: string }"],
  ["models: { x: { provider: openai, name: m } }", "models: { x: { provider: openai, name: m } }"],
  ["functions: { x: {} }", "sandboxes: { x: {} }"],
  ["functions: { f: { approval: { when: x } } }", "functions: { g: { approval: { when: x } } }"],
])("a collision of %s with %s names both places", (first, second) => {
  const lib = `version: 1\n${first}\n`;
  const own = problems({
    "spec/a.agent.yaml": lib,
    "spec/b.agent.yaml": `version: 1\nimports: [a.agent.yaml]\n${second}\n`,
  });
  expect(own).toEqual([
    expect.stringMatching(/^spec\/b.agent.yaml:3 name-collision: .*a.agent.yaml:2:\d+ and at spec\/b.agent.yaml:3/),
  ]);
  const between = problems({
    "spec/a.agent.yaml": lib,
    "spec/b.agent.yaml": `version: 1\n${second}\n`,
    "spec/c.agent.yaml": "version: 1\nimports: [a.agent.yaml, b.agent.yaml]\n",
  });
  expect(between).toEqual([
    expect.stringMatching(/^spec\/c.agent.yaml:2 name-collision: .*a.agent.yaml:2.*b.agent.yaml:2/),
  ]);
});
