import { expect, test, vi } from "vitest";
import { continuingScript } from "../../cli/testing/continuing-script.js";
import { repliesUsed } from "../../cli/testing/replies-used.js";
import { InMemoryStore, modelAgent, Runner } from "../../runtime/index.js";

const SCRIPT = { main: ["one", "two", "three"].map((text) => ({ text })) };
const SESSION = { userId: "u", sessionId: "s" };

function scripted(store, options?) {
  const agent = modelAgent({ name: "main", instruction: "", model: continuingScript(SCRIPT, options) });
  const runner = new Runner({ appName: "app", agent, store });
  return { runner, ask: () => runner.ask({ ...SESSION, message: "Next." }) };
}

test("a script gives again what a rewind took back, and never reads the session from the store", async () => {
  const store = new InMemoryStore();
  const reads = vi.spyOn(store, "readSession");
  const { runner, ask } = scripted(store);
  const [first, second] = [await ask(), await ask()];
  expect([first.text, second.text]).toEqual(["one", "two"]);
  expect(reads).not.toHaveBeenCalled();
  const { events } = await runner.sessions.get(SESSION);
  await runner.sessions.rewind(SESSION, events.at(-1).invocationId);
  expect([(await ask()).text, (await ask()).text]).toEqual(["two", "three"]);
});

test("workers that share a script skip each other's replies", async () => {
  const store = new InMemoryStore();
  const [a, b] = [scripted(store, { isShared: true }), scripted(store, { isShared: true })];
  expect([(await a.ask()).text, (await b.ask()).text, (await a.ask()).text]).toEqual(["one", "two", "three"]);
});

test.each([
  ["is longer than its script", 2000, -1, 1000],
  ["left its script halfway", 1000, 500, 499],
])("the place in a session that %s is found in linear time", (_, turns, odd, used) => {
  let comparisons = 0;
  const reply = {
    get text() {
      comparisons++;
      return "same";
    },
  };
  const events = Array.from({ length: turns }, (_, turn) => [
    { author: "user", content: { role: "user", parts: [{ text: "Next." }] }, actions: {} },
    {
      author: "main",
      content: { role: "model", parts: [{ text: turn === odd ? "other" : "same" }] },
      actions: {},
      finishReason: "stop",
    },
  ]).flat();
  expect(repliesUsed({ main: Array(1000).fill(reply) }, events as never)).toEqual(new Map([["main", used]]));
  expect(comparisons).toBeLessThan(3 * turns);
});
