import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { Folder, jsonLines, scratchDir } from "../support/scratch.js";

test("the example loads claims from an API, scores and routes each, and pays only those that are approved", async () => {
  const repository = new Folder(packageFile("."));
  const api = spawn(process.execPath, ["--import=tsx", "examples/claims/api.ts"], {
    cwd: repository.dir,
    env: { ...process.env, PORT: "0" },
  });
  onTestFinished(() => void api.kill());
  const [address] = await once(api.stdout.setEncoding("utf8"), "data");
  const store = `${scratchDir()}/sessions.db`;
  function run(...args) {
    const common = [
      "--out",
      "examples/generated",
      "--script",
      "examples/claims/script.yaml",
      "--store",
      store,
      "--session",
      "s",
      "--json",
    ];
    const env = { INSURANCE_URL: address.trim() };
    const { status, stdout } = repository.adk(["run", "examples/claims/claims.agent.yaml", ...args, ...common], {
      env,
    });
    return { status, last: jsonLines(stdout).at(-1) };
  }

  const paused = run("Review my claims.", "--state", '{"customer_id":"ada"}');
  const waiting = Object.values(paused.last.actions.requestedToolConfirmations);
  expect([paused.status, waiting]).toMatchObject([
    3,
    [
      { name: "payClaim", args: { id: "C-1", body: { cents: 12_000 } } },
      { name: "payClaim", args: { id: "C-3", body: { cents: 4000 } } },
    ],
  ]);
  expect(run("--approve", waiting[1].id).status).toBe(3);
  const done = run("--approve", waiting[0].id);
  expect([done.status, done.last.output]).toEqual([
    0,
    [{ receipt: "R-C-1" }, { note: "Please inspect the roof in C-2." }, { receipt: "R-C-3" }],
  ]);
  const printed = api.stdout.toArray();
  api.kill();
  expect((await printed).join("")).toBe("paid 4000 for C-3\npaid 12000 for C-1\n");
});
