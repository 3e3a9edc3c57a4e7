import { expect, test } from "vitest";
import { heldFiles } from "./held-turns.js";
import { openPlayground, SPEC, textOf } from "./playground.js";

test("handlers that hang on import fail the build, hold up no other app, and are served once they have loaded", async () => {
  const { page, project, log, say } = await openPlayground({ desk: [{ text: "Hello." }] }, {}, heldFiles());
  const problems = page.getByRole("region", { name: "Build problems" });
  project.write({
    "spec/late.handlers.ts": `import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
while (!existsSync("go")) await setTimeout(20);
export default { async *late() {} };`,
    "spec/late.agent.yaml": "version: 1\nagents:\n  late: { custom: true }\n",
  });
  await textOf(problems).toContain("late.handlers.ts: it is still loading");
  await page.getByText("Build failed").waitFor();
  project.edit(SPEC, "instruction: Help.", "instruction: Help.\n    description: Newly built.");
  await textOf(log).toContain("Newly built.");
  await say("Hi");
  await textOf(log).toContain("Hello.");
  project.write({ go: "" });
  await problems.waitFor({ state: "detached" });
  expect(await page.getByRole("combobox", { name: "App" }).locator("option").allInnerTexts()).toEqual(["desk", "late"]);
});
