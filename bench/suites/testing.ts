import { match } from "node:assert/strict";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, type Contender, inScratchFolder, interleave, REPOSITORY, timedNode } from "../measure.js";
import type { Row } from "../report.js";

export async function* suite(): AsyncIterable<Row> {
  for (const mode of ["one-shot", "repl"]) {
    const times = await inScratchFolder((dir) =>
      interleave(5, { one: testing(join(dir, "one"), mode, 1), hundred: testing(join(dir, "hundred"), mode, 100) }),
    );
    yield {
      what: `\`adk-gen test\`, 100 scripted tests that use Python (${mode})`,
      unit: "ms",
      ours: times.hundred,
      against: "one such test",
      theirs: times.one,
      target: { timesAtMost: 3 },
    };
  }
}

/** Each test writes to its own copy of a read-write mount, and checks what Python computed. */
function testing(dir: string, mode: string, count: number): Contender {
  const tests = Array.from({ length: count }, (_, index) => ({
    name: `squares ${index}`,
    script: {
      app: [{ call: "python", args: { code: `open("/out/new", "x").close()\nf"<{${index} ** 2}>"` } }, { echo: true }],
    },
    turns: [{ user: "Square it.", expect: { text: { contains: `<${index ** 2}>` } } }],
  }));
  const spec = {
    version: 1,
    sandboxes: { python: { mode, mounts: { "/out": { from: "../out", access: "read-write" } } } },
    agents: { app: { model: "openai/gpt-6-luna", instruction: "Compute.", tools: ["python"] } },
    tests,
  };
  for (const folder of ["spec", "node_modules"]) mkdirSync(join(dir, folder), { recursive: true });
  symlinkSync(REPOSITORY, join(dir, "node_modules/adk-gen"), "junction");
  writeFileSync(join(dir, "package.json"), '{ "type": "module" }');
  writeFileSync(join(dir, "spec/app.agent.yaml"), JSON.stringify(spec, null, 2));
  timedNode([CLI, "build"], { cwd: dir });
  return () => {
    const { ms, stdout } = timedNode([CLI, "test"], { cwd: dir });
    match(stdout, new RegExp(`^${count} passed, 0 failed$`, "m"));
    return ms;
  };
}
