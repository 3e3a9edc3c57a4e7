import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const HOST = "127.0.0.1";
const START_TIMEOUT_MS = 60_000;

export interface Reply {
  readonly status: number | undefined;
  readonly type: string | undefined;
  readonly body: string;
}

export interface Client {
  /** A string is sent as it is, and any other body as JSON. */
  send(method: string, path: string, body?: unknown): Promise<Reply>;
}

export interface Server extends Client, AsyncDisposable {
  readonly url: string;
  readonly pid: number | undefined;
  /** The server's resident memory, without that of its child processes. */
  megabytes(): number;
}

/** Starts a program that takes `--host` and `--port` on loopback, and waits until it answers. */
export async function startServer(program: string, args: readonly string[], cwd: string): Promise<Server> {
  const port = await freePort();
  const child = spawn(program, [...args, "--host", HOST, "--port", String(port)], {
    cwd,
    stdio: ["ignore", "ignore", "pipe"],
  });
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr = (stderr + chunk).slice(-4000);
  });
  await once(child, "spawn");
  const exited = once(child, "exit");
  const url = `http://${HOST}:${port}`;
  const client = clientOf(url);
  const server: Server = {
    url,
    pid: child.pid,
    send: client.send,
    megabytes: () => Number(execFileSync("ps", ["-o", "rss=", "-p", String(child.pid)], { encoding: "utf8" })) / 1024,
    async [Symbol.asyncDispose]() {
      client[Symbol.dispose]();
      child.kill("SIGKILL");
      await exited;
    },
  };
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!(await server.send("GET", "/list-apps").catch(() => undefined))) {
    if (child.exitCode !== null || Date.now() > deadline) {
      await server[Symbol.asyncDispose]();
      throw new Error(`${program} did not start: ${stderr}`);
    }
    await sleep(50);
  }
  return server;
}

export function clientOf(url: string): Client & Disposable {
  const { hostname, port } = new URL(url);
  // `fetch` costs the client about as much as a turn costs the server.
  const agent = new Agent({ keepAlive: true, timeout: 2000 });
  return {
    async send(method, path, body) {
      const headers = body === undefined ? {} : { "content-type": "application/json" };
      const sent = request({ hostname, port, method, path, headers, agent });
      const [response] = await once(sent.end(typeof body === "string" ? body : JSON.stringify(body)), "response");
      return { status: response.statusCode, type: response.headers["content-type"], body: await text(response) };
    },
    [Symbol.dispose]: () => agent.destroy(),
  };
}

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, HOST);
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}
