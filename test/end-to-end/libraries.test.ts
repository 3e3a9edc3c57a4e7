import { expect, test, vi } from "vitest";
import { FILES } from "../generator/importing-project.js";
import { builtProject } from "../support/built-project.js";
import { CLI, scratchProject } from "../support/scratch.js";
import { startServer } from "../support/server-process.js";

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
