import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { connections, eventWith, isMissing, KEY, openIn } from "../support/stores.js";

/** Opens the session as a run does, which stops waiting when it is evicted. */
function run(store) {
  const controller = new AbortController();
  const onEvicted = vi.fn(() => controller.abort("evicted"));
  return { onEvicted, opened: store.openSession(KEY, controller.signal, { onEvicted }).catch((reason) => reason) };
}

async function remove(store) {
  const session = await openIn(store, "s", { evict: true });
  await session.delete();
  await session.release();
}

for (const kind of ["memory", "sqlite", "postgres"]) {
  describe.skipIf(isMissing(kind))(kind, () => {
    test("a deletion evicts the holder and the waiters of every process, and a later run starts anew", async () => {
      const connect = await connections(kind);
      const stores = [await connect(), await connect(), await connect()];
      const holder = run(stores[0]);
      const held = await holder.opened;
      const waiters = [...stores, ...stores].map(run);
      await sleep(100);
      const removed = remove(stores[1]);
      expect(waiters[1].onEvicted).toHaveBeenCalled();
      await vi.waitFor(() => expect(holder.onEvicted).toHaveBeenCalled(), 4000);
      await held.append([eventWith({ last: "words" })]);
      await held.release();
      await removed;
      expect(await Promise.all(waiters.map(({ opened }) => opened))).toEqual(Array(6).fill("evicted"));
      expect([await stores[0].hasSession(KEY), holder.onEvicted.mock.calls.length]).toEqual([false, 1]);
      const later = run(stores[0]);
      expect([(await later.opened).isNew, later.onEvicted.mock.calls]).toEqual([true, []]);
    });

    test("a waiter does not bring back a session that was deleted between two of its polls", async () => {
      const connect = await connections(kind);
      const [here, there] = [await connect(), await connect()];
      const session = await openIn(here, "s", { evict: true });
      const waiters = [run(there), run(there), run(here)];
      await sleep(100);
      await session.delete();
      await session.release();
      expect(await Promise.all(waiters.map(({ opened }) => opened))).toEqual(Array(3).fill("evicted"));
      expect(await here.hasSession(KEY)).toBe(false);
    });

    test("a holder that never releases loses the session, to this process or another", async () => {
      const lose = async (isLocal) => {
        const connect = await connections(kind);
        const store = await connect();
        const hung = await openIn(store, "s");
        await remove(isLocal ? store : await connect());
        const next = await openIn(store, "s");
        const late = eventWith({ "user:k": 1 });
        for (const write of [() => hung.append([late]), () => hung.appendShared(["user:k"], () => late)])
          await expect(write()).rejects.toThrow("taken over this session");
        await hung.release();
        await next.append([eventWith({})]);
        expect([next.isNew, (await next.read(0)).sharedState]).toEqual([true, {}]);
      };
      await Promise.all([lose(true), lose(false)]);
    });
  });
}
