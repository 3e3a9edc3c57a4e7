import { expect, test } from "vitest";
import { builtProject } from "../support/built-project.js";

const SPEC = `version: 1
root: front
defaults: { model: openai/any }
functions:
  pay: { description: Pays., approval: always, scopes: [money, audit] }
  rate: { description: Gives the rate. }
toolsets:
  desk: { tools: [pay, coder], select: choose }
sandboxes:
  python:
    mounts: { /out: { from: ../out, access: read-write, shared: true } }
    env: { TOKEN: { from_env: HOST_TOKEN } }
    functions: [rate]
agents:
  front: { instruction: Route., transfer: [back] }
  back: { description: Acts., instruction: Act., tools: [desk], transfer: [front] }
  coder: { description: Codes., instruction: Code., tools: [python] }
  free: { custom: true }
`;

function tableOf(agent: string) {
  const page = builtProject({ "spec/app.agent.yaml": SPEC }).read("generated/app.grants.md");
  const section = page.split("\n## ").find((text) => text.startsWith(`\`${agent}\``));
  return section?.match(/^\|.*/gm)?.slice(2);
}

test("an agent's table holds what it reaches through a transfer, a toolset, an agent tool and a sandbox", () => {
  expect(tableOf("front")).toEqual([
    "| **write** | `/out`, read-write, from `out`, **shared by every session** | `coder` → `python` |",
    "| run | the selector `choose` | `back` → `desk` |",
    "| run | Python in `python` | `coder` |",
    "| call | the function `pay`, after approval, with the scopes `money` and `audit` | `back` → `desk` |",
    "| call | the function `rate` | `coder` → `python` |",
    "| send to | the model `openai/any` | itself, `back`, `coder` |",
    "| see | the variable `TOKEN`, from the host's `HOST_TOKEN` | `coder` → `python` |",
    "| consult | the agent `coder` | `back` |",
    "| transfer to | the agent `back` | itself |",
    "| transfer to | the agent `front` | `back` |",
  ]);
});

test("an agent's table leaves out the grants of its callers", () => {
  expect(tableOf("coder")?.filter((row) => row.startsWith("| call"))).toEqual([
    "| call | the function `rate` | `python` |",
  ]);
});

test("a custom agent reaches the grants of every agent", () => {
  expect(tableOf("free")).toEqual(
    expect.arrayContaining([
      "| start | **any agent** of this spec | itself |",
      "| run | Python in `python` | `coder` |",
    ]),
  );
});

test("an idempotent function is shown as repeatable, except where code calls it", () => {
  const spec = `version: 1
defaults: { model: openai/any }
functions: { pay: { description: Pays., approval: always, idempotent: true } }
sandboxes: { python: { functions: [pay] } }
agents: { clerk: { instruction: Pay., tools: [pay, python] } }
`;
  const page = builtProject({ "spec/app.agent.yaml": spec }).read("generated/app.grants.md");
  expect(page.match(/^\| call.*/gm)).toEqual([
    "| call | the function `pay`, after approval, and again if a crash interrupts it | itself |",
    "| call | the function `pay`, after approval | `python` |",
  ]);
});
