import type { PrivateService } from "../../support/private-service.js";
import { privateTemporal } from "../../support/private-temporal.js";
import { freePort } from "../../support/server-process.js";
import { Member } from "./member.js";

const SLOTS = 20;

/** The processes that serve one project from one store. */
export interface Fleet {
  readonly urls: readonly string[];
  /** Those that run the runs. */
  readonly workers: readonly Member[];
  /** Those that only take requests. */
  readonly fronts: readonly Member[];
  /** What it needs beside the store. */
  readonly services: readonly PrivateService[];
}

export const FLEETS = {
  async "three workers on Temporal"(dir, store) {
    const temporal = await privateTemporal();
    const options = ["--store", store, "--temporal", temporal.address];
    const front = await serve(dir, options);
    const workers = [1, 2, 3].map(() => new Member(dir, ["worker", ...options, "--slots", String(SLOTS)]));
    return { urls: [front.url], workers, fronts: [front.member], services: [temporal] };
  },
  async "three replicas with no queue"(dir, store) {
    const all = await Promise.all([1, 2, 3].map(() => serve(dir, ["--store", store])));
    return { urls: all.map(({ url }) => url), workers: all.map(({ member }) => member), fronts: [], services: [] };
  },
} satisfies Record<string, (dir: string, store: string) => Promise<Fleet>>;

async function serve(dir: string, options: readonly string[]): Promise<{ url: string; member: Member }> {
  const port = String(await freePort());
  const member = new Member(dir, ["serve", ...options, "--host", "127.0.0.1", "--port", port]);
  return { url: `http://127.0.0.1:${port}`, member };
}
