import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { type Event, InMemoryStore, postgresStore, type Store, sqliteStore } from "adk-gen";
import pg from "pg";
import { onTestFinished } from "vitest";
import { scratchDir } from "./scratch.js";

/** A server in which the tests may create databases. `.ci/run` starts one; without it, those tests are skipped. */
export const POSTGRES = process.env.ADK_GEN_TEST_POSTGRES;

export async function sql(url: string, text: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** Runs SQL on either database, from outside the store. */
export async function execute(address: string, text: string) {
  if (address.startsWith("postgres")) return void (await sql(address, text));
  const connection = new DatabaseSync(address, { timeout: 5000 });
  connection.exec(text);
  connection.close();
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
