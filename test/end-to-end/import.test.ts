import { expect, it } from "vitest";
import { jsonLines, scratchProject } from "../support/scratch.js";

const DESK = {
  "desk/root_agent.yaml": `name: front
model: gemini-2.5-flash
instruction: Route the request.
sub_agents:
  - config_path: billing.yaml
`,
  "desk/billing.yaml": `name: billing
instruction: Answer in {{language?}}.
output_key: answer
output_schema: { name: desk.types.Answer }
tools:
  - name: desk.tools.balance
`,
};

it("writes a spec that builds, type-checks and runs once its stub is filled in", () => {
  const project = scratchProject({
    ...DESK,
    "script.yaml":
      "front: [{ call: transfer_to_agent, args: { agent_name: billing } }]\nbilling: [{ call: balance }, { echo: true }]",
  });
  const { status, stdout } = project.adk(["import", "desk/root_agent.yaml"]);
  expect(status).toBe(0);
  expect(stdout).toContain("desk/billing.yaml:6:5 TODO: balance is a stub");
  expect(project.build().tsc()).toMatchObject({ status: 0, stdout: "" });
  project.edit("spec/desk.handlers.ts", 'throw new Error("not implemented: balance");', "return { cents: 42 };");
  const run = project.adk(["run", "spec/desk.agent.yaml", "My balance?", "--script", "script.yaml", "--json"]);
  expect(jsonLines(run.stdout).at(-1)).toMatchObject({
    author: "billing",
    actions: { stateDelta: { answer: { cents: 42 } } },
  });
});

it("a workflow's graph runs its loop, its route and its map once the stubs are filled in", () => {
  const project = scratchProject({
    "news/root_agent.yaml": `agent_class: Workflow
name: news
edges:
  - [START, { name: write, instruction: Write. }, .code.judge, { again: write, keep: .code.split, drop: .code.bin }]
  - [split, { name: shout, instruction: Shout., parallel_worker: true, max_parallel_workers: 1 }, .code.send]
`,
    "script.yaml": "write: [{ text: poor }, { text: good news }]\nshout: [{ text: GOOD }, { text: NEWS }]",
  });
  expect(project.adk(["import", "news"]).status).toBe(0);
  project.write({
    "spec/news.handlers.ts": `export default {
  judge: ({ node_input }) => ({ done: node_input !== "poor", route: "keep", output: node_input }),
  split: ({ node_input }) => node_input.split(" "),
  bin: () => null,
  send: ({ node_input }) => \`sent \${node_input.join("+")}\`,
};`,
  });
  const run = project.build().adk(["run", "spec/news.agent.yaml", "Go", "--script", "script.yaml", "--json"]);
  expect(run).toMatchObject({ status: 0, stdout: expect.stringContaining("sent GOOD+NEWS") });
});

it.each(["spec/desk.agent.yaml", "spec/desk.handlers.ts", "spec/old/Desk.agent.yml"])(
  "writes nothing beside %s",
  (path) => {
    const project = scratchProject({ ...DESK, [path]: "mine" });
    expect(project.adk(["import", "desk"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`${path} already exists`),
    });
    expect(project.read(path)).toBe("mine");
    expect(
      ["spec/desk.agent.yaml", "spec/desk.handlers.ts"].filter((file) => file !== path && project.has(file)),
    ).toEqual([]);
  },
);

it("exits 1 with the file and line of what ADK would reject", () => {
  const project = scratchProject(DESK);
  project.edit("desk/billing.yaml", "output_key", "outputkey");
  const { status, stderr } = project.adk(["import", "desk/root_agent.yaml"]);
  expect([status, project.has("spec")]).toEqual([1, false]);
  expect(stderr).toContain('desk/billing.yaml:3:1 error: LlmAgent has no key "outputkey"; did you mean "output_key"?');
});
