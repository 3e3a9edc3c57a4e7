// Runs before each file of a project whose files share processes, so that none sees what an earlier one left.

import type { ChildProcess } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { afterAll, vi } from "vitest";
import { packageFile } from "../../../runtime/machine/package-file.js";

const SANDBOX = packageFile("dist/sandbox");

// Each file gets its own copy of our modules. Those of `node_modules` stay loaded, which is the saving.
vi.resetModules();
// Some of those copies listen for the process's exit.
process.setMaxListeners(0);

const children: ChildProcess[] = [];
const remember = (message: unknown) => void children.push((message as { process: ChildProcess }).process);
subscribe("child_process", remember);

afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
  unsubscribe("child_process", remember);
  // A sandbox that was never closed keeps an idle worker for as long as its host lives.
  for (const child of children) if (child.spawnargs.some((arg) => arg.startsWith(SANDBOX))) child.kill("SIGKILL");
});
