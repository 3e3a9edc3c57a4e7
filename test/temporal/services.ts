import { randomUUID } from "node:crypto";
import { Client, Connection } from "@temporalio/client";
import { afterAll, beforeAll, beforeEach, onTestFinished, vi } from "vitest";
import { privatePostgres } from "../support/private-postgres.js";
import type { PrivateService } from "../support/private-service.js";
import { privateTemporal } from "../support/private-temporal.js";
import { sql } from "../support/stores.js";

export const until = <T>(condition: () => T) => vi.waitUntil(condition, { timeout: 45_000, interval: 50 });

/** One Temporal and one PostgreSQL for a file. Each test has a task queue and a database of its own. */
export function useServices() {
  const services = {} as { temporal: PrivateService; postgres: PrivateService; taskQueue: string; store: string };
  beforeAll(async () => {
    const starts = Object.entries({ temporal: privateTemporal, postgres: privatePostgres });
    const started = starts.map(async ([name, start]) => Object.assign(services, { [name]: await start() }));
    await Promise.allSettled(started);
    await Promise.all(started);
  });
  beforeEach(async () => {
    await Promise.all([services.temporal.start(), services.postgres.start()]);
    const name = `test_${randomUUID().replaceAll("-", "")}`;
    await sql(services.postgres.address, `CREATE DATABASE ${name}`);
    services.taskQueue = name;
    services.store = Object.assign(new URL(services.postgres.address), { pathname: name }).href;
  });
  afterAll(() => Promise.all([services.temporal, services.postgres].map((one) => one?.[Symbol.asyncDispose]())));
  return services;
}

/** Temporal's own client, and what it shows of one task queue. */
export function temporalView(address: string, taskQueue: string, namespace = "default") {
  const connection = Connection.lazy({ address });
  onTestFinished(() => connection.close());
  const client = new Client({ connection, namespace });
  const list = async () => {
    const handles = [];
    for await (const { workflowId, runId } of client.workflow.list({ query: `TaskQueue = "${taskQueue}"` }))
      handles.push(client.workflow.getHandle(workflowId, runId));
    return handles;
  };
  const workflows = (count: number) => until(() => list().then((found) => found.length === count && found));
  return { client, workflows };
}

/** All that a workflow's history holds, with its payloads as text. */
export async function historyOf(handle): Promise<string> {
  const texts = (value): string[] => {
    if (value instanceof Uint8Array) return [Buffer.from(value).toString()];
    return typeof value === "object" && value !== null ? Object.values(value).flatMap(texts) : [String(value)];
  };
  return texts(await handle.fetchHistory()).join("\n");
}
