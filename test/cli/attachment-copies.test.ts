import { content, fileData, inlineData, modelAgent, type Part, Runner, scriptedModel } from "adk-gen";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { planCopies, writeCopies } from "../../cli/testing/attachment-copies.js";
import { withTest } from "../../cli/testing/recording.js";
import { scratchProject } from "../support/scratch.js";

const SPEC = "spec/a.agent.yaml";
const TEXT = "version: 1\nagents:\n  a: { model: openai/gpt-6-luna, instruction: Hi. }\n";

async function eventsWith(...files: Part[]) {
  const agent = modelAgent({ name: "a", instruction: "Hi.", model: scriptedModel({ a: [{ text: "Done" }] }) });
  const runner = new Runner({ appName: "a", agent });
  const session = { userId: "u", sessionId: "s" };
  await runner.ask({ ...session, message: content("user", ...files) });
  return (await runner.sessions.get(session))?.events ?? [];
}

const NO_ARTIFACTS = { load: async () => undefined };

test("a saved test keeps each attachment's name, and its copies stay in a new folder and are no specs", async () => {
  const names = ["a b.csv", "A b.csv", "../x", "b.agent.yaml", "aux.csv", undefined];
  const events = await eventsWith(...names.map((name, index) => inlineData("text/csv", Buffer.from(`${index}`), name)));
  const project = scratchProject({ "spec/attachments/_._t/a b.csv": "mine" });
  const copies = await planCopies(project.path(SPEC), "../t", events, NO_ARTIFACTS);
  writeCopies(project.path(SPEC), copies.values());
  project.write({ [SPEC]: withTest(TEXT, "../t", events, {}, copies) });

  const { attach } = parse(project.read(SPEC)).tests[0].turns[0];
  expect(attach.map((one) => one.name ?? one.split("/").at(-1))).toEqual([...names.slice(0, -1), "attachment.csv"]);
  expect(attach.map((one) => project.read(`spec/${one.file ?? one}`))).toEqual(["0", "1", "2", "3", "4", "5"]);
  expect(attach[4]).toEqual({ file: "attachments/_._t (2)/_aux.csv", name: "aux.csv" });
  expect(project.read("spec/attachments/_._t/a b.csv")).toBe("mine");
  expect(project.build().adk(["test"]).stdout).toContain("1 passed, 0 failed");
});

test("a conversation whose attachment is only an address is refused", async () => {
  const events = await eventsWith(fileData("image/png", "gs://bucket/a.png"));
  const copies = await planCopies(SPEC, "t", events, NO_ARTIFACTS);
  expect(() => withTest(TEXT, "t", events, {}, copies)).toThrow("an attachment is only an address");
});
