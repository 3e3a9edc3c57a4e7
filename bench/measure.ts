import { fork, type SpawnSyncOptions, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export type Samples = readonly number[];

/** Takes one measurement, having checked the result. */
export type Contender = () => number | Promise<number>;

/** Each round measures every contender once, and starts with a different one, so that drift falls on all alike. */
export async function interleave<Name extends string>(
  rounds: number,
  contenders: Record<Name, Contender>,
): Promise<Record<Name, Samples>> {
  const entries = Object.entries<Contender>(contenders).map(([name, measure]) => ({
    name,
    measure,
    samples: [] as number[],
  }));
  for (let round = -1; round < rounds; round++) {
    const first = (round + 1) % entries.length;
    for (const { measure, samples } of [...entries.slice(first), ...entries.slice(0, first)]) {
      const sample = await measure();
      // The first round warms the caches.
      if (round >= 0) samples.push(sample);
    }
  }
  return Object.fromEntries(entries.map(({ name, samples }) => [name, samples])) as Record<Name, number[]>;
}

/** The mean milliseconds of `times` runs, back to back. */
export async function timed(work: (index: number) => unknown, times = 1): Promise<number> {
  const start = performance.now();
  for (let index = 0; index < times; index++) await work(index);
  return (performance.now() - start) / times;
}

/** The milliseconds from starting Node to its exit, and what it printed. */
export function timedNode(args: readonly string[], options: SpawnSyncOptions = {}): { ms: number; stdout: string } {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { ...options, encoding: "utf8" });
  if (status !== 0) throw new Error(`node ${args.join(" ")} failed: ${stderr}`);
  return { ms: performance.now() - start, stdout };
}

/** A file of `bench/programs/`, compiled. */
export function program(name: string): string {
  return fileURLToPath(new URL(`${name}.js`, import.meta.url));
}

export const REPOSITORY: string = fileURLToPath(new URL("../..", import.meta.url));

export const CLI: string = join(REPOSITORY, "dist/cli.js");

export async function inScratchFolder<T>(work: (dir: string) => Promise<T>): Promise<T> {
  const dir = mkdtempSync(join(tmpdir(), "adk-gen-bench-"));
  try {
    return await work(dir);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** A contender in a process of its own, so that none pays for another's garbage, hooks or deoptimised code. */
export interface Remote<Request> {
  measure(request: Request): Promise<number>;
  stop(): void;
}

export async function startRemote<Request>(name: string, ...args: string[]): Promise<Remote<Request>> {
  const child = fork(program(name), args);
  const failed = once(child, "exit").then(() => Promise.reject(new Error(`${name} ${args.join(" ")} ended early`)));
  const reply = async (): Promise<number> => (await Promise.race([once(child, "message"), failed]))[0];
  await reply();
  return {
    measure(request) {
      child.send({ request });
      return reply();
    },
    stop: () => child.kill(),
  };
}

/** The other end of `startRemote`. */
export function serveMeasurements<Request>(measure: (request: Request) => Promise<number>): void {
  process.on("message", async ({ request }: { request: Request }) => process.send?.(await measure(request)));
  process.send?.(0);
}

export function mapValues<Key extends string, From, To>(
  record: Record<Key, From>,
  change: (value: From, key: Key) => To,
): Record<Key, To> {
  return Object.fromEntries(
    Object.entries<From>(record).map(([key, value]) => [key, change(value, key as Key)]),
  ) as Record<Key, To>;
}
