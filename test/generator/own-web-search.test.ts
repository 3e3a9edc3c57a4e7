import { expect, test } from "vitest";
import { builtProject } from "../support/built-project.js";

const specWith = (own: string) => `version: 1
root: a
defaults: { model: ollama/m }
sandboxes:
  python: { functions: [web_search] }
${own}
  a: { instruction: Help., tools: [web_search, python] }
`;

test.each([
  [
    "function",
    "functions:\n  web_search: { description: Mine., params: { request: string }, returns: string }\nagents:",
    "",
  ],
  ["agent", "agents:\n  web_search: { description: Mine., instruction: Search. }", "web_search: [{ text: mine }]"],
])("a spec's own %s named web_search takes the place of the built-in tool", (_, own, replies) => {
  const project = builtProject({
    "spec/app.agent.yaml": specWith(own),
    "spec/app.handlers.ts": 'export default { web_search: () => "mine" };',
    "script.yaml": `a: [{ call: web_search, args: { request: tides } }, { echo: true }]\n${replies}`,
  });
  const { stdout } = project.adk(["run", "spec/app.agent.yaml", "Hi", "--script", "script.yaml"]);
  expect(stdout).toMatch(/\{"result":"mine"\}\n$/);
  expect(project.read("generated/app.pyi").match(/def web_search\(request: str/g)).toHaveLength(1);
  expect(project.read("generated/app.grants.md")).not.toContain("the web");
});
