import { spawn } from "node:child_process";
import { once } from "node:events";
import { Socket } from "node:net";
import { finished } from "node:stream/promises";
import { EXIT, type ExitCode } from "../exit.js";
import type { McpOptions } from "../serve-stdio.js";

/** Set for the process that serves, whose descriptor 3 then carries the protocol both ways. */
const RELAYED = "ADK_GEN_MCP_RELAYED";

/**
 * A handler, or a program that it starts, may use stdin and stdout, and Node cannot move a descriptor. So the command runs
 * again in a process that has no stdin and whose stdout is stderr, and this one only passes the messages on.
 */
export async function mcp(specFile: string, options: McpOptions): Promise<ExitCode> {
  if (process.env[RELAYED] === undefined) return relay();
  delete process.env[RELAYED];
  const { serveSpec } = await import("../serve-stdio.js");
  // The socket fails only when the relay has gone, and that ends the input.
  const channel = new Socket({ fd: 3, allowHalfOpen: true }).on("error", () => {});
  return serveSpec(specFile, options, channel);
}

async function relay(): Promise<ExitCode> {
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    env: { ...process.env, [RELAYED]: "1" },
    stdio: ["ignore", 2, 2, "overlapped"],
    windowsHide: true,
  });
  const channel = child.stdio[3] as Socket;
  const drained = finished(channel, { writable: false }).catch(() => {});
  process.stdin.pipe(channel).pipe(process.stdout);
  // With no reader left, the replies are dropped, so that the child can still end.
  process.stdout.on("error", () => channel.resume());
  // A second signal waits for nothing.
  for (const signal of ["SIGINT", "SIGTERM"] as const)
    process.on(signal, () => child.kill(child.killed ? "SIGKILL" : signal));
  const [code] = await once(child, "exit");
  await drained;
  return code ?? EXIT.failed;
}
