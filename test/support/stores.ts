import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { type Event, InMemoryStore, postgresStore, type Store, sqliteStore } from "adk-gen";
import pg from "pg";
import { onTestFinished } from "vitest";
import { scratchDir } from "./scratch.js";

/** A server in which the tests may create databases. `.ci/run` starts one; without it, those tests are skipped. */
export const POSTGRES = process.env.ADK_GEN_TEST_POSTGRES;

export async function sql(url: string, text: string, ...values: unknown[]) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

/** Runs SQL on either database, from outside the store. */
export async function execute(address: string, text: string, ...values: Uint8Array[]) {
  if (address.startsWith("postgres")) return void (await sql(address, text, ...values));
  const connection = new DatabaseSync(address, { timeout: 5000 });
  try {
    if (values.length > 0) connection.prepare(text.replaceAll("$", "?")).run(...values);
    else connection.exec(text);
  } finally {
    connection.close();
  }
}

/** Every byte of a SQLite file and its log. Another process reads them, since closing a file here would drop our locks. */
export function storedText(file: string) {
  const files = JSON.stringify([file, `${file}-wal`].filter(existsSync));
  const script = `for (const file of ${files}) process.stdout.write(fs.readFileSync(file))`;
  return execFileSync(process.execPath, ["-e", script], { encoding: "latin1", maxBuffer: 2 ** 28 });
}

/** The address of a new, empty database. */
export async function newDatabase(kind: "sqlite" | "postgres") {
  if (kind === "sqlite") return join(scratchDir(), "sessions.db");
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await sql(POSTGRES, `CREATE DATABASE ${name}`);
  onTestFinished(async () => void (await sql(POSTGRES, `DROP DATABASE ${name} WITH (FORCE)`)));
  return Object.assign(new URL(POSTGRES), { pathname: name }).href;
}

export async function openAt(address: string) {
  const store = await (address.startsWith("postgres") ? postgresStore : sqliteStore)(address);
  onTestFinished(() => store.close());
  return store;
}

/** Each call gives another connection to the same data, as another process would have. */
export async function connections(kind: string): Promise<() => Promise<Store>> {
  const shared = new InMemoryStore();
  const address = kind !== "memory" && (await newDatabase(kind));
  return async () => (address ? openAt(address) : shared);
}

export const isMissing = (kind: string) => kind === "postgres" && !POSTGRES;

export const KEY = { appName: "app", userId: "u", sessionId: "s" };

export const openIn = (store: Store, sessionId: string, options = {}) =>
  store.openSession({ ...KEY, sessionId }, new AbortController().signal, options);

export const eventWith = (stateDelta): Event => ({
  id: randomUUID(),
  invocationId: "i",
  author: "user",
  timestamp: 1,
  actions: { stateDelta, artifactDelta: {} },
});
