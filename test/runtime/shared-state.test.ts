import { randomUUID } from "node:crypto";
import { assert, describe, expect, test } from "vitest";
import { calls, gate, runnerOf, scripted, tool } from "../support/agents.js";
import { connections, isMissing } from "../support/stores.js";

const DONE = { text: "Done." };
const KEY = "app:shared";

for (const kind of ["memory", "sqlite", "postgres"]) {
  describe.skipIf(isMissing(kind))(kind, () => {
    /** Each user writes, on a connection of their own, before any of them has stored a write. */
    async function overlap(users: number, write) {
      const connect = await connections(kind);
      const all = gate();
      let written = 0;
      const work = tool("work", async (_, ctx) => {
        const result = write(ctx.state, Number(ctx.userId));
        if (++written === users) all.open();
        await all.opened;
        return result ?? null;
      });
      const outcomes = await Promise.all(
        Array.from({ length: users }, async (_, user) => {
          const runner = runnerOf(scripted("a", [calls("work"), DONE], { tools: [work] }), await connect());
          const address = { userId: String(user), sessionId: "s" };
          await runner.say("Go", address);
          const { actions, content } = (await runner.sessions.get(address)).events[2];
          return {
            runner,
            note: content.parts[1]?.text,
            conflicts: actions.stateConflicts ?? [],
            ...content.parts[0].functionResponse.response,
          };
        }),
      );
      return {
        value: (await outcomes[0].runner.state({ userId: "0", sessionId: "s" }))[KEY],
        conflicts: outcomes.flatMap(({ conflicts }) => conflicts).length,
        notes: outcomes.flatMap(({ note }) => note ?? []),
        results: outcomes.map(({ result }) => result),
      };
    }

    test("ten overlapping updates of one list all stand", async () => {
      const { value, conflicts } = await overlap(10, (state, user) =>
        state.update(KEY, (list = []) => [...list, user]),
      );
      expect([value.sort(), conflicts]).toEqual([[0, 1, 2, 3, 4, 5, 6, 7, 8, 9], 0]);
    });

    test("overlapping updates of a counter add up", async () => {
      const addTwo = (state) => {
        state.update(KEY, (count = 0) => count + 1);
        state.update(KEY, (count) => count + 1);
      };
      expect(await overlap(10, addTwo)).toMatchObject({ value: 20, conflicts: 0 });
    });

    test("an update that draws an id stores the one that its handler saw", async () => {
      const { value, results } = await overlap(4, (state) => {
        state.update(KEY, (list = []) => [...list, randomUUID()]);
        return state.get(KEY).at(-1);
      });
      expect(value.sort()).toEqual(results.sort());
    });

    test("an update whose guard no longer holds is reported, and breaks no rule", async () => {
      const book = (state, user) => state.update(KEY, (seats = []) => (seats.length < 2 ? [...seats, user] : seats));
      const { value, conflicts } = await overlap(5, book);
      expect([value.length, conflicts]).toEqual([2, 3]);
    });

    test.each([
      ["takes the last one", (stock = 1) => (stock > 0 ? stock - 1 : stock)],
      ["draws an id for the last seat", (seats = []) => (seats.length < 1 ? [randomUUID()] : assert.fail("full"))],
    ])("of two updates that each %s, one is reported, and its model told", async (_, change) => {
      const { conflicts, notes } = await overlap(2, (state) => state.update(KEY, change));
      expect([conflicts, notes]).toEqual([1, [expect.stringContaining("Another session changed app:shared")]]);
    });

    test("a model is told when the count that a call read back is out of date", async () => {
      const { value, conflicts, notes } = await overlap(2, (state) => {
        state.update(KEY, (count = 0) => count + 1);
        return state.get(KEY);
      });
      expect([value, conflicts, notes]).toEqual([2, 0, [expect.stringContaining("Both changes stand")]]);
    });

    test("a set from all the state is merged, though the key had no value", async () => {
      const { value } = await overlap(2, (state, user) => state.set(KEY, [...(state.all()[KEY] ?? []), user]));
      expect(value.sort()).toEqual([0, 1]);
    });

    test("a set that lost a race is merged where it can be, and otherwise reported", async () => {
      const merged = await overlap(3, (state, user) => state.set(KEY, { ...state.get(KEY), [user]: true }));
      expect(merged).toMatchObject({ value: { 0: true, 1: true, 2: true }, conflicts: 0 });
      const clashing = await overlap(3, (state) => state.set(KEY, (state.get(KEY) ?? 0) + 1));
      expect(clashing).toMatchObject({ value: 1, conflicts: 2 });
    });

    test("a call sees what another session stored since its turn began", async () => {
      const connect = await connections(kind);
      const other = runnerOf(scripted("b", []), await connect());
      const elsewhere = { userId: "u", sessionId: "other" };
      const tools = [
        tool("wait", () => other.sessions.setState(elsewhere, { [KEY]: 1, "user:name": "Ann" })),
        tool("read", (_, { state }) => state.all()),
      ];
      const runner = runnerOf(scripted("a", [calls("wait"), calls("read"), DONE], { tools }), await connect());
      await runner.say("Go");
      expect((await runner.results())[1]).toEqual({ [KEY]: 1, "user:name": "Ann" });
    });
  });
}
