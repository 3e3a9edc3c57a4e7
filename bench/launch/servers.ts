import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { build } from "esbuild";
import { clientOf } from "../../test/support/server-process.js";
import { buildProject } from "../../test/support/server-project.js";
import { holdChat } from "../chats/hold-chat.js";
import { DESCRIPTION, INSTRUCTION } from "../chats/job.js";
import { CLI, inScratchFolder, interleave, program, REPOSITORY, type Samples, timedNode } from "../measure.js";
import type { Row } from "../report.js";
import { startProvider } from "./provider.js";

/** From starting a server to the end of its first streamed turn, with a real provider's client on both sides. */
export function serverLaunches(): Promise<Row[]> {
  return inScratchFolder(async (dir) => {
    using provider = await startProvider();
    const ours = [bundleOurs(dir, provider.url), "--port", "0"];
    const theirs = program("ai-route");
    const bundled = await bundleTheirs(theirs, join(dir, "ai-route.mjs"));
    const times = await interleave(11, {
      inMemory: () => firstAnswer([...ours, "--store", "memory"]),
      onSqlite: () => firstAnswer(ours),
      installed: () => firstAnswer([theirs, provider.url]),
      bundled: () => firstAnswer([bundled, provider.url]),
      bare: () => firstAnswer([program("bare-route"), provider.url]),
    });
    const rowsOf = (store: string, ours: Samples, target: Pick<Row, "target"> = {}): Row[] => {
      const row = { what: `A bundle's launch, on ${store}`, unit: "ms", ours } as const;
      return [
        { ...row, against: "`ai`", theirs: times.installed, ...target },
        { ...row, against: "`ai`, bundled", theirs: times.bundled },
        { ...row, against: "a bare route", theirs: times.bare },
      ];
    };
    return [
      ...rowsOf("the memory store", times.inMemory, { target: { timesBetter: 2.5 } }),
      ...rowsOf("SQLite", times.onSqlite),
    ];
  });
}

function bundleOurs(dir: string, providerUrl: string): string {
  buildProject(REPOSITORY, dir, {
    "spec/adder.agent.yaml": `version: 1
root: adder
models:
  instant: { provider: openai, name: instant, api: chat, base_url: "${providerUrl}" }
types:
  Total: { fields: { sum: number } }
functions:
  add: { description: ${DESCRIPTION}, params: { a: number, b: number }, returns: Total }
agents:
  adder: { model: instant, instruction: ${INSTRUCTION}, tools: [add] }
`,
    "spec/adder.handlers.ts": "export default { add: ({ a, b }: { a: number; b: number }) => ({ sum: a + b }) };\n",
  });
  timedNode([CLI, "bundle", "--to", "bundle"], { cwd: dir });
  return join(dir, "bundle/server.js");
}

async function bundleTheirs(entry: string, outfile: string): Promise<string> {
  await build({
    entryPoints: [entry],
    outfile,
    bundle: true,
    minify: true,
    platform: "node",
    format: "esm",
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  });
  return outfile;
}

/** Each server prints its address once it listens. */
async function firstAnswer(args: readonly string[]): Promise<number> {
  const start = performance.now();
  const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(child, "exit");
  try {
    const [printed] = await Promise.race([once(child.stdout, "data"), exited]);
    if (!Buffer.isBuffer(printed)) throw new Error(`node ${args.join(" ")} did not start`);
    using client = clientOf(String(printed).trim());
    await holdChat(client, 1);
    return performance.now() - start;
  } finally {
    child.kill();
    await exited;
  }
}
