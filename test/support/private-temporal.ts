import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type PrivateService, privateService } from "./private-service.js";
import { freePort } from "./server-process.js";

const START_TIMEOUT_MS = 60_000;

/** Starts Temporal's development server, with the `temporal` on the `PATH`. Its `address` is `host:port`. */
export async function privateTemporal(...options: string[]): Promise<PrivateService> {
  const dir = mkdtempSync(join(tmpdir(), "adk-gen-temporal-"));
  const port = await freePort();
  const args = ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", String(port), ...options];
  let child: ChildProcess;
  let exited: Promise<unknown>;
  const stop = async (): Promise<void> => {
    child.kill("SIGKILL");
    await exited;
  };
  const start = async (): Promise<void> => {
    child = spawn("temporal", [...args, "--db-filename", join(dir, "temporal.db")], { cwd: dir });
    let output = "";
    for (const stream of [child.stdout, child.stderr])
      stream?.on("data", (chunk) => {
        output = (output + chunk).slice(-4000);
      });
    await once(child, "spawn").catch((cause: unknown) => {
      throw new Error('there is no "temporal" on the PATH; run "source .ci/temporal"', { cause });
    });
    exited = once(child, "exit");
    const deadline = Date.now() + START_TIMEOUT_MS;
    // It prints its address once it has passed its own health check.
    while (!new RegExp(`Server: +\\S+:${port}`).test(output)) {
      if (child.exitCode !== null || Date.now() > deadline) {
        await stop();
        throw new Error(`Temporal did not start: ${output}`);
      }
      await sleep(50);
    }
  };
  return privateService(`127.0.0.1:${port}`, {
    start,
    stop,
    remove: () => rmSync(dir, { recursive: true, force: true }),
  });
}
