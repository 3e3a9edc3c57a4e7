import { readFileSync } from "node:fs";
import { join } from "node:path";
import { InMemoryStore } from "adk-gen";
import fc from "fast-check";
import { expect, test } from "vitest";
import { desk } from "../code-mode/desk.js";
import { folderWith } from "../sandbox/harness.js";
import { tool } from "../support/agents.js";

/** Each step calls `step`, or takes in something that differs from run to run and shows it to the host through `tell`. */
const PYTHON = {
  start: `import os, random, time
from functools import partial
log, seen, told = open('/out/log', 'a'), [], []
def keep(value): told.append(value); tell(value=value)`,
  end: "log.close()\n{'seen': seen, 'told': told, 'tmp': os.path.exists('t') and open('t').read()}",
  steps: [
    (n) => `seen.append(step(n=${n}))`,
    (n) => `seen += [step(n=i) for i in range(${n % 3})]`,
    (n) => `seen += sorted([3, ${n}, 1], key=lambda i: -step(n=i))`,
    (n) => `seen.append(sum(step(n=i) for i in (${n}, 2)))`,
    (n) => `seen += gather(partial(step, n=i) for i in (${n}, 5, 6))`,
    (n) =>
      `try: step(n=-1 - ${n})\nexcept HostFunctionError as e: seen.append(str(e))\nfinally: seen.append(step(n=0))`,
    (n) => `with open('t', 'a') as f: f.write(str(step(n=${n})))`,
    (n) => `print(${n}, len(seen))`,
    (n) => `print(${n}, file=log, flush=${n % 2 ? "True" : "False"})`,
    () => "seen.append(open('/out/log').read())",
    () => "keep(random.random())",
    () => "keep([time.time(), time.monotonic(), os.urandom(4).hex()])",
    () => "import decimal, csv\nseen.append(str(decimal.Decimal(step(n=1)) / 3))",
  ],
};

const JAVASCRIPT = {
  start: `const fs = await import("node:fs/promises"), seen = [], told = [];
const keep = (value) => { told.push(value); return tell({ value }); };
await fs.appendFile("/out/log", ""); await fs.writeFile("t", "");`,
  end: '({ seen, told, tmp: await fs.readFile("t", "utf8") })',
  steps: [
    (n) => `seen.push(await step({ n: ${n} }));`,
    (n) => `for (let n = 0; n < ${n % 3}; n++) seen.push(await step({ n }));`,
    (n) =>
      `for await (const x of (async function* () { yield step({ n: ${n} }); yield step({ n: 2 }); })()) seen.push(x);`,
    (n) => `seen.push(await Promise.all([${n}, 5, 6].map(async (n) => step({ n: await step({ n }) }))));`,
    (n) =>
      `try { await step({ n: -1 - ${n} }); } catch (e) { seen.push(e.message); } finally { seen.push(await step({ n: 0 })); }`,
    (n) => `seen.push(await Promise.all([step({ n: ${n} }), new Promise((end) => setTimeout(end, 3, "late"))]));`,
    (n) => `await fs.appendFile("t", String(await step({ n: ${n} })));`,
    (n) => `console.log(${n}, seen.length);`,
    (n) => `await fs.appendFile("/out/log", "${n}");`,
    () => 'seen.push(await fs.readFile("/out/log", "utf8"));',
    () => "await keep([Math.random(), Date.now(), performance.now(), crypto.randomUUID()]);",
  ],
};

test.each([
  ["python", PYTHON],
  ["javascript", JAVASCRIPT],
])(
  "random %s scripts that pause at random calls do what they do when they run straight through",
  async (language, { start, steps, end }) => {
    async function run(codes, mode, pausesAt) {
      const [out, made, told] = [folderWith(), [], []];
      let asked = 0;
      const execute = ({ n }) => {
        made.push(n);
        if (n < 0) throw new Error(`no ${n}`);
        return 2 * n;
      };
      const functions = [
        tool("step", execute, { approval: () => pausesAt.includes(asked++) }),
        tool("tell", ({ value }) => told.push(value)),
      ];
      const mounts = { "/out": { from: out, access: "read-write", shared: true } };
      const shop = desk({ language, mode, functions, mounts, clock: true, store: new InMemoryStore() });
      let pauses = 0;
      for (const code of codes) pauses += (await shop.answerAll(shop.code(code))).length;
      const results = (await shop.results()).map(({ durationMs, ...result }) => result);
      const { output, status, stderr } = results.at(-1);
      expect([status, stderr, output.told]).toEqual(["success", "", told]);
      expect(pauses).toBe(pausesAt.filter((index) => index < asked).length);
      output.told = told.length;
      return { results, made: made.toSorted(), log: readFileSync(join(out, "log"), "utf8") };
    }

    const step = fc.tuple(fc.constantFrom(...steps), fc.nat(9)).map(([write, n]) => write(n));
    const script = fc.array(step, { minLength: 4, maxLength: 12 });
    const pausesAt = fc.uniqueArray(fc.nat(8), { minLength: 1, maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(script, fc.option(fc.nat(3), { freq: 2 }), pausesAt, async (lines, cut, pauses) => {
        const all = [start, ...lines, end];
        const parts = cut === null ? [all] : [all.slice(0, 1 + cut), all.slice(1 + cut)];
        const [codes, mode] = [parts.map((part) => part.join("\n")), cut === null ? "one-shot" : "repl"];
        expect(await run(codes, mode, pauses)).toEqual(await run(codes, mode, []));
      }),
      { seed: 15, numRuns: 25 },
    );
  },
  60_000,
);
