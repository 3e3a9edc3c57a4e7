import { InMemoryStore } from "adk-gen";
import { expect, test } from "vitest";
import { runnerOf, scripted } from "../support/agents.js";

/** Each turn resolves to how many of its session's events the runner already held. */
function watchedRunner() {
  const store = new InMemoryStore();
  const open = store.openSession.bind(store);
  let held: number;
  store.openSession = async (key, signal) => {
    const session = await open(key, signal);
    const read = (known) => {
      held = known;
      return session.read(known);
    };
    return { ...session, read };
  };
  const runner = runnerOf(scripted("a", Array(9).fill({ text: "Noted." })), store);
  return (sessionId: string, megabytes = 0) =>
    runner.say("x".repeat(1 + megabytes * 2 ** 20), { sessionId }).then(() => held);
}

test("large logs push the oldest out, and the latest stays at any size", async () => {
  const turn = watchedRunner();
  await turn("a", 30);
  await turn("b", 30);
  expect([await turn("a"), await turn("b")]).toEqual([2, 2]);
  await turn("c", 30);
  expect([await turn("b"), await turn("a")]).toEqual([4, 0]);
  await turn("a", 40);
  expect([await turn("a"), await turn("b")]).toEqual([8, 0]);
});

test("small logs are bounded in number", async () => {
  const turn = watchedRunner();
  for (let index = 0; index <= 256; index++) await turn(`s${index}`);
  expect([await turn("s1"), await turn("s0")]).toEqual([2, 0]);
});
