import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { readerAt } from "../../cli/project-files.js";
import { watchProject } from "../../cli/watch-project.js";
import { scratchProject } from "../support/scratch.js";

test.each([
  ["is built again if it changes before its watch begins", "Second.", ["First.", "Second."]],
  ["is built once if it stays the same", "First.", ["First."]],
])("a file that a build reads for the first time %s", async (_, next, expected) => {
  const folder = scratchProject({ "spec/a.agent.yaml": "", "prompts/a.md": "First." });
  const project = { dir: folder.dir, folders: { spec: "spec", generated: "generated" }, read: readerAt(folder.dir) };
  const built: string[] = [];
  const stop = await watchProject(project, async ({ read }) => {
    if (built.push(String(read("prompts/a.md"))) === 1) folder.write({ "prompts/a.md": next });
  });
  onTestFinished(stop);
  await vi.waitUntil(() => built.length >= expected.length, 10_000);
  await setTimeout(300);
  expect(built).toEqual(expected);
});
