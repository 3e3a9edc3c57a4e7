import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, inScratchFolder, interleave, REPOSITORY, timed, timedNode } from "../measure.js";
import type { Row } from "../report.js";
import { sampleSpec } from "../sample-spec.js";

export async function* suite(): AsyncIterable<Row> {
  const times = await inScratchFolder(async (dir) => {
    const [live, cold] = [project(join(dir, "live")), project(join(dir, "cold"))];
    const dev = spawn(process.execPath, [CLI, "dev", "--port", "0", "--store", "memory"], {
      cwd: live,
      stdio: ["ignore", "pipe", "ignore"],
    });
    try {
      const [url] = await once(dev.stdout, "data");
      const statuses = (await fetch(new URL("/dev/status", String(url)))).body
        ?.pipeThrough(new TextDecoderStream())
        .getReader();
      let saves = 0;
      return await interleave(11, {
        ours: () =>
          timed(async () => {
            const mark = `Compute with Python, edit ${++saves}.`;
            writeFileSync(join(live, "spec/app.agent.yaml"), sampleSpec(0, 3).replace("Compute with Python.", mark));
            for (let seen = ""; !seen.includes(mark); ) {
              const read = await statuses?.read();
              if (!read?.value) throw new Error("the playground's status stream ended");
              seen += read.value;
            }
          }),
        theirs() {
          rmSync(join(cold, "generated"), { recursive: true, force: true });
          return timedNode([CLI, "build"], { cwd: cold }).ms;
        },
      }).finally(() => statuses?.cancel());
    } finally {
      dev.kill();
      await once(dev, "exit");
    }
  });
  yield {
    what: "From saving a spec to the playground serving it",
    unit: "ms",
    ...times,
    against: "a cold `build`",
    target: { timesBetter: 2 },
  };
}

function project(dir: string): string {
  for (const folder of ["spec", "data", "node_modules"]) mkdirSync(join(dir, folder), { recursive: true });
  symlinkSync(REPOSITORY, join(dir, "node_modules/adk-gen"));
  writeFileSync(join(dir, "package.json"), '{ "type": "module" }');
  writeFileSync(join(dir, "spec/app.agent.yaml"), sampleSpec(0, 3));
  return dir;
}
