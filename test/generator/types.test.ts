import { expect, test } from "vitest";
import { builtProject } from "../support/built-project.js";

test("a state key's default holds the defaults of its fields, as its type says", async () => {
  const project = builtProject({
    "spec/app.agent.yaml": `version: 1
state:
  view: { fields: { rows: { type: integer, default: 20 } }, default: {} }
agents:
  main: { model: openai/any, instruction: "Show {view}." }
`,
  });
  const { declaration } = await import(project.path("generated/app.ts"));
  expect(declaration.state.view.schema.default).toEqual({ rows: 20 });
});
