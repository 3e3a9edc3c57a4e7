import { describe, expect, test, vi } from "vitest";
import { connections, eventWith, isMissing, openIn } from "../support/stores.js";

for (const kind of ["memory", "sqlite", "postgres"]) {
  describe.skipIf(isMissing(kind))(kind, () => {
    test("a session is told once of each shared key that another has written, and never of its own", async () => {
      const connect = await connections(kind);
      const [mine, theirs] = [await openIn(await connect(), "s"), await openIn(await connect(), "t")];
      const stranger = await (await connect()).openSession(
        { appName: "app", userId: "other", sessionId: "s" },
        new AbortController().signal,
      );
      await theirs.append([eventWith({ "app:early": 1 })]);
      await mine.read(0);
      await mine.append([eventWith({ "user:mine": 1, "user:both": 1, own: 1 })]);
      expect(await mine.readSharedChanges()).toEqual({});

      await theirs.append([eventWith({ "user:both": 2, own: 2 })]);
      await stranger.appendShared(["app:k"], () => eventWith({ "app:k": null, "user:mine": 3 }));
      expect(await mine.readSharedChanges()).toEqual({ "user:both": 2, "app:k": null });
      expect(await mine.readSharedChanges()).toEqual({});
    });

    test("overlapping updates of shared keys all count, across connections and in either order of keys", async () => {
      const connect = await connections(kind);
      const stores = [await connect(), await connect()];
      const numbers = [...Array(20).keys()];
      const sessions = await Promise.all(numbers.map((n) => openIn(stores[n % 2], `s${n}`)));
      const events = await Promise.all(
        sessions.map((session, n) =>
          session.appendShared(n % 3 ? ["app:list", "user:n"] : ["user:n", "app:list"], (stored) =>
            eventWith({ "app:list": [...(stored["app:list"] ?? []), n], "user:n": (stored["user:n"] ?? 0) + 1 }),
          ),
        ),
      );
      const { sharedState } = await sessions[0].read(0);
      expect([sharedState["app:list"].toSorted((a, b) => a - b), sharedState["user:n"]]).toEqual([numbers, 20]);
      for (const n of numbers) expect((await sessions[n].read(0)).events).toEqual([events[n]]);
    });

    test("the sessions of one process settle once each, and a key that is only read stays absent", async () => {
      const store = await (await connections(kind))();
      const sessions = await Promise.all([...Array(10).keys()].map((n) => openIn(store, `s${n}`)));
      const settle = vi.fn((stored) => eventWith({ "app:n": (stored["app:n"] ?? 0) + 1 }));
      await Promise.all(sessions.map((session) => session.appendShared(["app:n", "app:absent"], settle)));
      expect(settle.mock.calls).toStrictEqual(sessions.map((_, n) => [n === 0 ? {} : { "app:n": n }]));
      expect((await sessions[0].read(0)).sharedState).toStrictEqual({ "app:n": 10 });
    });

    test("a settle that throws stores nothing and holds nobody up", async () => {
      const session = await openIn(await (await connections(kind))(), "s");
      await expect(session.appendShared(["app:n"], () => JSON.parse("{"))).rejects.toThrow(SyntaxError);
      const event = await session.appendShared(["app:n"], () => eventWith({ "app:n": 1 }));
      expect(await session.read(0)).toEqual({ events: [event], sharedState: { "app:n": 1 } });
    });
  });
}

test("a plain append between the read and the commit makes the event settle again", async () => {
  const store = await (await connections("sqlite"))();
  const [mine, theirs] = [await openIn(store, "s"), await openIn(store, "t")];
  await Promise.all([mine.read(0), theirs.read(0)]);
  const blind = theirs.append([eventWith({ "app:read": 1 })]);
  const settle = vi.fn((stored) => eventWith({ "app:copy": stored["app:read"] ?? 0 }));
  await Promise.all([blind, mine.appendShared(["app:read"], settle)]);
  expect(settle.mock.calls).toEqual([[{}], [{ "app:read": 1 }]]);
  expect((await mine.read(0)).sharedState).toEqual({ "app:read": 1, "app:copy": 1 });
});
