import { match } from "node:assert/strict";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, type Contender, inScratchFolder, interleave, REPOSITORY, timedNode } from "../measure.js";
import type { Row } from "../report.js";
import { sampleSpec } from "../sample-spec.js";

export async function* suite(): AsyncIterable<Row> {
  const times = await inScratchFolder((dir) =>
    interleave(5, {
      bare: () => timedNode(["--input-type=module", "-e", 'import "ts-morph"'], { cwd: REPOSITORY }).ms,
      one: building(join(dir, "one"), 1, 3),
      thousand: building(join(dir, "thousand"), 1000, 3),
      wide: building(join(dir, "wide"), 1, 300),
      wider: building(join(dir, "wider"), 1, 3000),
      github: buildingGitHub(join(dir, "github")),
      help: () => timedNode([CLI, "--help"]).ms,
      node: () => timedNode(["-e", "0"]).ms,
    }),
  );
  const unit = "ms";
  yield {
    what: "Build one spec",
    unit,
    ours: times.one,
    against: 'a bare `import "ts-morph"`',
    theirs: times.bare,
    target: { timesAtMost: 2 },
  };
  yield {
    what: "Build 1,000 specs",
    unit,
    ours: times.thousand,
    against: "one spec",
    theirs: times.one,
    target: { timesAtMost: 8 },
  };
  yield {
    what: "Build a spec of 3,000 functions",
    unit,
    ours: times.wider,
    against: "one of 300",
    theirs: times.wide,
    target: { timesAtMost: 10 },
  };
  yield {
    what: "Build all of GitHub's API, with its Python stubs",
    unit,
    ours: times.github,
    against: "one spec",
    theirs: times.one,
    target: { timesAtMost: 8 },
  };
  yield { what: "`adk-gen --help`", unit, ours: times.help, against: "an empty Node program", theirs: times.node };
}

function building(dir: string, specs: number, functions: number): Contender {
  return buildingSpecs(
    dir,
    Array.from({ length: specs }, (_, index) => sampleSpec(index, functions)),
  );
}

function buildingGitHub(dir: string): Contender {
  const openapi = join(REPOSITORY, "bench/node_modules/@octokit/openapi/generated/api.github.com.json");
  const spec = {
    version: 1,
    apis: { github: { openapi, operations: ["*"] } },
    sandboxes: { python: { functions: ["github"] } },
    agents: { main: { model: "openai/gpt-5", instruction: "Help.", tools: ["python"] } },
  };
  return buildingSpecs(dir, [JSON.stringify(spec)]);
}

/** Each build starts with no output, and writes all of it. */
function buildingSpecs(dir: string, texts: readonly string[]): Contender {
  const specs = texts.length;
  mkdirSync(join(dir, "spec"), { recursive: true });
  writeFileSync(join(dir, "package.json"), "{}");
  for (const [index, text] of texts.entries()) writeFileSync(join(dir, `spec/app${index}.agent.yaml`), text);
  return () => {
    rmSync(join(dir, "generated"), { recursive: true, force: true });
    const { ms, stdout } = timedNode([CLI, "build"], { cwd: dir });
    match(stdout, new RegExp(`${specs} specs?, (${3 * specs}|${4 * specs}) files changed`));
    return ms;
  };
}
