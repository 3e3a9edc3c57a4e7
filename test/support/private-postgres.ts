import { execFile } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { promisify } from "node:util";
import { type PrivateService, privateService } from "./private-service.js";
import { freePort } from "./server-process.js";

const DEBIAN_VERSIONS = "/usr/lib/postgresql";

/** Starts Debian's PostgreSQL with an empty database. Its `address` is a `postgres://` URL. */
export async function privatePostgres(): Promise<PrivateService> {
  const bin = `${DEBIAN_VERSIONS}/${Math.max(...readdirSync(DEBIAN_VERSIONS).map(Number))}/bin`;
  const dir = await asOwner("mktemp", "-d", "/tmp/adk-gen-postgres.XXXXXX");
  const port = await freePort();
  await asOwner(`${bin}/initdb`, "-D", dir, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync");
  const control = async (...args: string[]): Promise<void> => {
    await asOwner(`${bin}/pg_ctl`, "-D", dir, "-s", "-w", ...args);
  };
  return privateService(`postgres://postgres@127.0.0.1:${port}/postgres`, {
    start: () => control("-l", `${dir}/log`, "-o", `-h 127.0.0.1 -p ${port} -k ${dir}`, "start"),
    stop: () => control("-m", "immediate", "stop"),
    remove: () => rmSync(dir, { recursive: true, force: true }),
  });
}

/** The server refuses to run as root. */
async function asOwner(program: string, ...args: string[]): Promise<string> {
  const [file, all] =
    process.getuid?.() === 0 ? ["runuser", ["-u", "postgres", "--", program, ...args]] : [program, args];
  return (await promisify(execFile)(file, all, { cwd: "/", timeout: 120_000 })).stdout.trim();
}
