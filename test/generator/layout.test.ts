import { expect, test } from "vitest";
import { builtProject } from "../support/built-project.js";

const SPEC = `version: 1
types:
  Order:
    description: "An order.\\n\\n  It ships once."
    fields:
      ship to?: { fields: { street: { type: string, description: With its number. } } }
functions:
  find:
    description: Costs $& and "\\0".
    returns: { fields: { count: integer } }
agents:
  clerk: { model: openai/any, description: "\\"\\0\\"", instruction: Go., tools: [find] }
`;

test("nested types close at the indentation of the line that opens them, and text stays where it was written", () => {
  const module = builtProject({ "spec/app.agent.yaml": SPEC }).read("generated/app.ts");
  expect(module).toContain(`
/**
 * An order.
 *
 *   It ships once.
 */
export type Order = {
  "ship to"?: {
    /** With its number. */
    street: string;
  };
};
`);
  expect(module).toContain(`
  readonly find: adk.Handler<FindArgs, {
    /** A whole number. */
    count: number;
  }, AppState>;
}

export const declaration: adk.AppDeclaration = {
  name: "app",
`);
  expect(module).toContain('description: "Costs $& and ');
  expect(module).toContain('/** "\\u0000" */\nexport function createApp(');
});
