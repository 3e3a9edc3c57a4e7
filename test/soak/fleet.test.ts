import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { privatePostgres } from "../support/private-postgres.js";
import type { PrivateService } from "../support/private-service.js";
import { scratchDir } from "../support/scratch.js";
import { buildProject } from "../support/server-project.js";
import { Customer } from "./fleet/customer.js";
import { failuresIn, faultsOf } from "./fleet/faults.js";
import { FLEETS } from "./fleet/fleets.js";
import type { Member } from "./fleet/member.js";
import { ordersProject } from "./fleet/project.js";
import { startWorld } from "./fleet/world.js";

const RUNS = Number(process.env.ADK_GEN_SOAK_RUNS ?? 500);
const CUSTOMERS_AT_ONCE = 100;
const KILL_EVERY_MS = 4000;
const OUTAGE_MS = 3000;
/** The test gives up once no run has ended for this long. */
const PATIENCE_MS = 120_000;

const anyOf = <T>(items: readonly T[]): T => items[Math.floor(Math.random() * items.length)] as T;

/** Kills a worker every few seconds, and stops each service once, at even shares of the work. It resolves to the kills. */
async function disrupt(
  workers: readonly Member[],
  services: readonly PrivateService[],
  share: () => number,
): Promise<number> {
  const outages = services.map(async (service, index) => {
    while (share() < (index + 1) / (services.length + 2)) await sleep(100);
    await service.stop();
    await sleep(OUTAGE_MS);
    await service.start();
  });
  let kills = 0;
  for (; share() < 1; kills++) {
    // On a slow machine, workers that were killed faster than they start would never do any work.
    await Promise.all([workers[kills % workers.length]?.replace(), sleep(KILL_EVERY_MS * (0.5 + Math.random()))]);
  }
  await Promise.all(outages);
  return kills;
}

test.for(Object.entries(FLEETS))(
  "every accepted run ends, and no call runs twice, as processes die: %s",
  { timeout: 60 * 60_000 },
  async ([, startFleet]) => {
    const dir = scratchDir();
    using world = await startWorld(() => Math.random() * 300);
    buildProject(packageFile("."), dir, ordersProject(world.url));
    await using postgres = await privatePostgres();
    const { urls, workers, fronts, services } = await startFleet(dir, postgres.address);
    for (const part of [...services, ...fronts, ...workers]) onTestFinished(async () => part[Symbol.asyncDispose]());
    await Promise.all([...fronts, ...workers].map((member) => member.replace()));

    const stalled = new AbortController();
    setMaxListeners(0, stalled.signal);
    const patience = setTimeout(() => stalled.abort(), PATIENCE_MS);
    const customers = Array.from(
      { length: RUNS },
      (_, number) => new Customer(number, () => anyOf(urls), stalled.signal),
    );
    const [waiting, faults, start] = [customers.values(), [] as string[], Date.now()];
    let [over, lost] = [0, 0];
    const attend = async (): Promise<void> => {
      for (const customer of waiting) {
        const report = (fault: unknown): void => void faults.push(`${customer.runId}, ${customer.status}: ${fault}`);
        await customer.visit().catch(report);
        patience.refresh();
        if (++over % 50 === 0) console.error(`${over} runs, ${faults.length} faults, ${Date.now() - start} ms`);
      }
    };
    const [kills] = await Promise.all([
      disrupt(workers, [postgres, ...services], () => over / RUNS),
      ...Array.from({ length: CUSTOMERS_AT_ONCE }, attend),
    ]);
    clearTimeout(patience);
    expect(stalled.signal.aborted ? faults : []).toEqual([]);

    for (const customer of customers) {
      const events = await customer.storedEvents();
      const effects = world.effects.filter(({ runId }) => runId === customer.runId);
      for (const fault of faultsOf(customer, events, effects)) faults.push(`${customer.runId}: ${fault}`);
      lost += Object.values(failuresIn(events)).filter((failure) => failure === "lost").length;
    }
    const repeated = world.effects.length - new Set(world.effects.map(({ callId }) => callId)).size;
    const paid = world.effects.filter(({ name }) => name === "pay").length;
    console.log(JSON.stringify({ runs: RUNS, seconds: (Date.now() - start) / 1000, kills, paid, lost, repeated }));
    expect.soft([...fronts, ...workers].flatMap(({ crashes }) => crashes)).toEqual([]);
    expect(faults).toEqual([]);
    expect(paid).toBeGreaterThan(RUNS);
  },
);
