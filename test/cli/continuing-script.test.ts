import { expect, test, vi } from "vitest";
import { continuingScript } from "../../cli/testing/continuing-script.js";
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
