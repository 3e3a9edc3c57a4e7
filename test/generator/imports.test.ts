import { describe, expect, test, vi } from "vitest";
import { generate } from "../../generator/generate.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { builtProject } from "../support/built-project.js";
import { CLI, scratchProject } from "../support/scratch.js";
import { startServer } from "../support/server-process.js";

const FILES = {
  "spec/shared/money.agent.yaml": "version: 1\ntypes:\n  Cents: { type: integer, minimum: 0 }\n  Unused: string\n",
  "spec/shared/orders.agent.yaml": `version: 1
imports: [./money.agent.yaml]
defaults: { model: openai/small, limits: { turns: 7 } }
state: { region: { type: string, default: eu } }
functions:
  total: { params: { id: string }, returns: Cents }
sandboxes:
  python: { mounts: { /data: { from: ./data } }, functions: [total] }
agents:
  clerk: { instruction: { file: clerk.md }, tools: [total, python] }
`,
  "spec/shared/clerk.md": "Serve {region}.",
  "spec/shared/data/note.txt": "from the library",
  "spec/shared/orders.handlers.ts": `import type { OrdersHandlers } from "../../generated/orders.js";
class Orders implements OrdersHandlers {
  #cents = 42;
  total() { return this.#cents; }
  half() { return -1; }
}
export default new Orders();
`,
  "spec/shop.agent.yaml": `version: 1
imports: [./shared/orders.agent.yaml, shared/money.agent.yaml]
defaults: { model: openai/large }
functions:
  half: { params: { cents: Cents }, returns: Cents }
agents:
  front: { instruction: "Sell in {region}.", tools: [half, python, clerk] }
tests:
  - name: uses both files' handlers
    script:
      front:
        - { call: python, args: { code: "[total('a'), open('/data/note.txt').read()]" } }
        - echo: true
        - { call: half, args: { cents: 42 } }
        - echo: true
    turns:
      - { user: Go, expect: { text: { contains: '[42,"from the library"]' } } }
      - { user: Go, expect: { text: '{"result":21}' } }
`,
  "spec/shop.handlers.ts": `import type { ShopHandlers } from "../generated/shop.js";
export default { half: ({ cents }) => cents / 2 } satisfies ShopHandlers;
`,
};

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

describe("in a project", () => {
  test("the modules compile, and each handler comes from the file of the spec that declares it", () => {
    const project = builtProject(FILES);
    expect(project.tsc()).toMatchObject({ status: 0, stdout: "" });
    expect(project.adk(["test"]).stdout).toContain("1 passed, 0 failed");
    expect(project.has("spec/shared/money.handlers.ts")).toBe(false);
    expect(project.adk(["run", "spec/shared/money.agent.yaml", "Hi"]).stderr).toContain("is a library");
  });

  test("a library is not served, from the project or from its bundle", async () => {
    const script =
      "front: [{ call: half, args: { cents: 8 } }, { call: python, args: { code: total('a') } }, { echo: true }]";
    const project = builtProject({ ...FILES, "script.yaml": script });
    expect(project.adk(["bundle"]).status).toBe(0);
    for (const program of [[CLI, "serve"], ["deploy/server.js"]]) {
      await using server = await startServer(
        process.execPath,
        [...program, "--script", "script.yaml", "--store", "memory"],
        project.path("."),
      );
      expect(JSON.parse((await server.send("GET", "/list-apps")).body).sort()).toEqual(["orders", "shop"]);
      await server.send("POST", "/apps/shop/users/u/sessions/s", {});
      const newMessage = { role: "user", parts: [{ text: "Go" }] };
      const { body } = await server.send("POST", "/run", { appName: "shop", userId: "u", sessionId: "s", newMessage });
      expect(body).toMatch(/"result":4\b.*"output":42/);
    }
  });

  test("a change to a library makes its importers stale, and --watch rebuilds them", async () => {
    const imports = "version: 1\nimports: [../../lib/far.agent.yaml]\n";
    const far = { "lib/far.agent.yaml": "version: 1\ntypes: { Far: string }\n" };
    const project = scratchProject({ ...FILES, ...far });
    project.edit("spec/shared/money.agent.yaml", "version: 1\n", imports);
    project.build();
    project.edit("spec/shared/money.agent.yaml", "minimum: 0", "minimum: 5");
    expect(project.adk(["build", "--check"]).stderr).toMatch(/generated\/shop\.ts.*changed-output/);
    project.start(["build", "--watch"]);
    await vi.waitFor(() => expect(project.read("generated/shop.ts")).toContain("minimum: 5"), 20_000);
    project.edit("spec/shared/clerk.md", "Serve", "Help");
    await vi.waitFor(() => expect(project.read("generated/shop.ts")).toContain("Help {region}"), 20_000);
    project.edit("lib/far.agent.yaml", "string", "boolean");
    await vi.waitFor(() => expect(project.read("generated/shop.ts")).toMatch(/Far: \{\s*type: "boolean"/), 20_000);
  });
});
