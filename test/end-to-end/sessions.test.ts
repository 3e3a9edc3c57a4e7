import { expect, test } from "vitest";
import { builtProject } from "../support/built-project.js";
import { ANALYST, ANALYST_SCRIPT, analystFiles } from "../support/example.js";

const SHOP = `version: 1
state: { refunded?: integer }
functions:
  refund: { params: { cents: integer }, returns: integer, approval: always }
agents:
  shop: { model: openai/m, instruction: Help., tools: [refund] }
`;

test("a run pauses in one process, and another approves it by its id alone, once", () => {
  const project = builtProject({
    "spec/shop.agent.yaml": SHOP,
    "spec/shop.handlers.ts": "export default { refund: ({ cents }) => cents };",
    "ask.yaml": "shop: [{ call: refund, args: { cents: 250 } }]",
    "echo.yaml": "shop: [{ echo: true }]",
  });
  const paused = project.adk(["run", "spec/shop.agent.yaml", "Refund me", "--script", "ask.yaml"]);
  const [, id] = /--approve (\S+)/.exec(paused.stderr);
  const approve = ["run", "spec/shop.agent.yaml", "--approve", id, "--script", "echo.yaml"];
  expect(paused.status).toBe(3);
  expect(project.adk([...approve, "--user", "other"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no paused call"),
  });
  expect(project.adk(approve)).toMatchObject({ status: 0, stdout: expect.stringMatching(/\{"result":250\}\n$/) });
  expect(project.adk(approve)).toMatchObject({ status: 1, stderr: expect.stringContaining("already approved") });
  expect(project.read(".adk-gen/.gitignore")).toBe("*\n");
});

test("a second run of a session still has its Python variables", () => {
  const project = builtProject({
    ...analystFiles(),
    "again.yaml": "analyst: [{ call: python, args: { code: \"revenue['west']\" } }, { echo: true }]",
  });
  project.adk(["run", ANALYST, "Best?", "--session", "s", "--script", ANALYST_SCRIPT]);
  expect(project.adk(["run", ANALYST, "West?", "--session", "s", "--script", "again.yaml"]).stdout).toContain(
    '"stderr":"","output":27220',
  );
});

test("a store that a mount would expose is refused", () => {
  const project = builtProject(analystFiles());
  const ran = project.adk(["run", ANALYST, "Best?", "--store", "spec/data/sessions.db", "--script", ANALYST_SCRIPT]);
  expect(ran).toMatchObject({ status: 1, stderr: expect.stringContaining("would expose the session store") });
});
