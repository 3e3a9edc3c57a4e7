import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { Folder, scratchDir } from "../support/scratch.js";
import { ON_WINDOWS } from "../support/systems.js";

const SPEC = "spec/assistant.agent.yaml";
const SCRIPT = ["--script", "scripts/demo.yaml", "--store", "memory"];
const TOTAL = "The trip cost 630.00 euros.";

/** A new project that holds its own copy of the package, and whose handlers import TypeScript and JSON. */
function projectAt(name: string, type: string) {
  const parent = new Folder(scratchDir());
  expect(parent.adk(["init", name]).status).toBe(0);
  const own = parent.path(`${name}/node_modules/adk-gen`);
  mkdirSync(own, { recursive: true });
  for (const part of ["package.json", "dist", "templates", "spec/schema.json"]) {
    cpSync(packageFile(part), `${own}/${part}`, { recursive: true });
  }
  symlinkSync(packageFile("node_modules"), `${own}/node_modules`);
  const project = new Folder(parent.path(name), `${own}/dist/cli.js`);
  project.write({
    "package.json": JSON.stringify({ type }),
    "spec/rates.json": '{ "EUR": 1, "GBP": 1.2, "USD": 0.9 }',
    "spec/rate.ts": 'import rates from "./rates.json";\nexport const rate = (name: string): number => rates[name];',
    "spec/assistant.handlers.ts": `import { rate } from "./rate.js";
export default { exchange_rate: ({ currency }: { currency: string }) => rate(currency) };`,
  });
  return project;
}

/** Starts a server, and gives a function that runs the script's turn on it. */
async function served(project: Folder, command: string) {
  const { output } = project.start([command, "--port", "0", ...SCRIPT]);
  const url = await vi.waitFor(() => /http:\S+/.exec(output.stdout)?.[0] ?? expect.fail(output.stderr), 30_000);
  const post = (path: string, body: object) =>
    fetch(new URL(path, url), {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  return async () => {
    const { id } = await (await post("/apps/assistant/users/u/sessions", {})).json();
    const newMessage = { role: "user", parts: [{ text: "Hi" }] };
    return (await post("/run", { appName: "assistant", userId: "u", sessionId: id, newMessage })).text();
  };
}

describe.skipIf(ON_WINDOWS)("every command works", () => {
  test.each([
    ["why? #1 50%20 %é 日本", "module"],
    ["why?", "commonjs"],
    ["#1 50%20 %é 日本", "commonjs"],
  ])("in the folder %j of a %s project", async (name, type) => {
    const project = projectAt(name, type).build();
    const ran = project.adk(["run", SPEC, "Hi", "--json", ...SCRIPT]);
    expect(ran).toMatchObject({ status: 0, stdout: expect.stringContaining(TOTAL) });
    expect(project.adk(["python", SPEC, "python"], { input: "6 * 7" })).toMatchObject({ status: 0, stdout: "42\n" });
    expect(project.adk(["test"])).toMatchObject({ status: 0, stdout: expect.stringContaining("1 passed") });
    expect(await (await served(project, "serve"))()).toContain(TOTAL);

    const turn = await served(project, "dev");
    expect(await turn()).toContain(TOTAL);
    project.edit("spec/rate.ts", "rates[name]", "0");
    await vi.waitFor(async () => expect(await turn()).toContain("The trip cost 0.00 euros."), {
      timeout: 30_000,
      interval: 200,
    });
  });
});
