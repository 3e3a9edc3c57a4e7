import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { openPlayground, SPEC, textOf } from "./playground.js";

const FILES = {
  [SPEC]: `version: 1
state:
  "user:visits": { type: integer, default: 0 }
  seen_at: { type: number, default: 0 }
functions:
  visit: { description: Count a visit., returns: integer }
  read: { description: Read the data., returns: string }
agents:
  desk: { model: openai/unused, instruction: Help., tools: [visit, read] }
`,
  "spec/desk.handlers.ts": `import { readFileSync } from "node:fs";
export default {
  visit(_, { state }) {
    state.update("user:visits", (count) => count + 1);
    state.set("seen_at", Date.now());
    return state.get("user:visits");
  },
  read: () => readFileSync("data.txt", "utf8"),
};`,
  "data.txt": "data",
};

test("a test is saved only if it builds and passes, and it fails once a call of its fails", async () => {
  const script = { desk: [{ call: "visit" }, { call: "read" }, { text: "Done." }] };
  const { page, project, log, say, button } = await openPlayground(script, {}, FILES);
  await say("First visit");
  await textOf(log).toContain("Done.");
  await button("New session").click();
  await textOf(log).toContain("Talk to desk");
  await say("Second visit");
  await textOf(log).toContain("Done.");

  const refusal = textOf(page.getByRole("dialog").getByRole("alert"));
  await button("Save as test").click();
  await page.getByLabel("Test name").fill("counts");
  rmSync(project.path("data.txt"));
  await button("Save test").click();
  await refusal.toContain("not saved, since it fails: the outcome of read differs");
  expect(project.read(SPEC)).toBe(FILES[SPEC]);
  project.write({ "data.txt": "data" });
  await button("Save test").click();
  await page.getByText(`Saved in ${SPEC}`).waitFor();

  const [saved] = parse(project.read(SPEC)).tests;
  expect(saved.state).toEqual({ "user:visits": 1 });
  expect(saved.turns[0].expect).toEqual({
    calls: ["visit", "read"].map((call) => ({ call, outcome: "succeeded" })),
    text: "Done.",
    state: { "user:visits": 2 },
  });
  expect(project.adk(["test"]).status).toBe(0);
  project.edit(SPEC, "[visit, read]", "[visit]");
  expect(project.build().adk(["test"]).stdout).toContain("the outcome of read differs");

  project.write({
    [SPEC]: FILES[SPEC].replace("desk:", "front:"),
    "script.yaml": JSON.stringify({ front: script.desk }),
  });
  await textOf(page.getByRole("tabpanel")).toContain("front");
  await button("Save as test").click();
  await page.getByLabel("Test name").fill("renamed");
  await button("Save test").click();
  await refusal.toContain('would not build with it: no model agent "desk"');
  expect(project.read(SPEC)).not.toContain("tests:");
});
