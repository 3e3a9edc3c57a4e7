import { beforeEach, describe, expect, onTestFailed, test } from "vitest";
import { stringify } from "yaml";
import { textOf } from "../../runtime/core/content.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { jsonLines, scratchProject } from "../support/scratch.js";
import { TARGETS } from "./targets.js";

const SLOW_MODEL = { timeout: 300_000 };
const TSX = packageFile("node_modules/tsx/dist/cli.mjs");

/** A user's program. Unlike `adk-gen run --json`, it prints partial events too. */
const PROGRAM = `
import { Runner } from "adk-gen";
import { createLive } from "./generated/live.js";

const handlers = { locker_code: ({ owner }) => (owner.toLowerCase() === "alice" ? 7391 : null) };
const runner = new Runner({ appName: "live", agent: createLive({ handlers }) });
try {
  for await (const event of runner.run({ userId: "u", sessionId: "s", message: process.argv[2] }))
    console.log(JSON.stringify(event));
} finally {
  await runner.close();
}
`;

/** Builds a spec around the agent, and runs one turn of it. */
function turn(model, { agent, ...declarations }, message) {
  const spec = {
    version: 1,
    models: { live: model },
    ...declarations,
    agents: { assistant: { model: "live", settings: { max_output_tokens: 2000 }, limits: { turns: 4 }, ...agent } },
  };
  const project = scratchProject({ "spec/live.agent.yaml": stringify(spec), "main.ts": PROGRAM }).build();
  const { status, stdout, stderr } = project.exec(process.execPath, [TSX, "main.ts", message]);
  const events = stdout ? jsonLines(stdout) : [];
  const whole = events.filter(({ partial }) => !partial);
  const parts = whole.flatMap(({ content }) => content?.parts ?? []);
  onTestFailed(() => console.error(parts.map((part) => JSON.stringify(part)).join("\n")));
  expect(status, stderr).toBe(0);
  return {
    pieces: events.flatMap((event) => (event.partial && textOf(event.content)) || []),
    calls: parts.flatMap(({ functionCall }) => functionCall ?? []),
    results: parts.flatMap(({ functionResponse }) => functionResponse ?? []),
    answer: textOf(whole.at(-1).content),
    last: whole.at(-1),
  };
}

describe.for(TARGETS)("$title", ({ needs, model }) => {
  beforeEach(({ skip }) => skip(!needs.some((name) => process.env[name]), `set ${needs.join(" or ")}`));

  test("a reply streams in pieces that add up to it, and reports its usage", SLOW_MODEL, () => {
    const { pieces, answer, last } = turn(
      model,
      { agent: { instruction: "You are a helpful assistant." } },
      "Name the capital of France, then describe it in four sentences.",
    );
    expect(pieces.length).toBeGreaterThan(1);
    expect(pieces.join("")).toBe(answer);
    expect(answer).toContain("Paris");
    expect(last.usageMetadata.promptTokenCount).toBeGreaterThan(0);
    expect(last.usageMetadata.candidatesTokenCount).toBeGreaterThan(0);
  });

  test("the model calls a function, and answers from its result", SLOW_MODEL, () => {
    const locker_code = {
      description: "Look up the code of a person's locker.",
      params: { owner: { type: "string", description: "The person's first name." } },
      returns: "integer | null",
    };
    const agent = { instruction: "Use your tool, then tell the user what it returned.", tools: ["locker_code"] };
    const { calls, results, answer } = turn(
      model,
      { functions: { locker_code }, agent },
      "What is Alice's locker code?",
    );
    expect(calls[0]).toMatchObject({ name: "locker_code", args: { owner: expect.stringMatching(/^alice$/i) } });
    expect(results[0]).toMatchObject({ id: calls[0].id, response: { result: 7391 } });
    expect(answer).toContain("7391");
  });

  test("the model runs Python, and answers from its result", SLOW_MODEL, () => {
    const agent = { instruction: "Compute with the python tool, then tell the user the result.", tools: ["python"] };
    const { results, answer } = turn(
      model,
      { sandboxes: { python: {} }, agent },
      "Use Python to compute 48271 * 7919.",
    );
    const product = String(48271 * 7919);
    const printed = results.map(({ response }) => `${response.stdout} ${JSON.stringify(response.output)}`);
    expect(printed).toContainEqual(expect.stringContaining(product));
    expect(answer.replace(/[,\s]/g, "")).toContain(product);
  });

  test("a structured output is validated and saved", SLOW_MODEL, () => {
    const types = { Order: { fields: { item: "string", quantity: "integer", size: { enum: ["small", "large"] } } } };
    const agent = {
      instruction: "Extract the order as JSON: item, quantity and size.",
      output: "Order",
      save_as: "order",
    };
    const { last } = turn(model, { types, agent }, "I would like 3 large pizzas.");
    expect(last.actions.stateDelta.order).toEqual({
      item: expect.stringMatching(/pizza/i),
      quantity: 3,
      size: "large",
    });
  });
});
