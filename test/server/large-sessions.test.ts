import { expect, test, vi } from "vitest";
import { scripted, tick } from "../support/agents.js";
import { SESSIONS, served } from "../support/served.js";

const TEXTS = Array.from({ length: 80 }, (_, index) => `${index}`.padEnd(2 ** 17, "é"));

/** The users `u` and `v` each have a session of 20 MiB. `open` asks the bare handler for it, and reads nothing. */
async function withLargeSessions(limits = {}) {
  const authenticate = ({ headers }) => ({ userId: headers.get("x-user") ?? "u", scopes: [] });
  const server = await served(scripted("a", []), { authenticate, limits });
  const events = TEXTS.map((text, index) => ({
    id: `${index}`,
    invocationId: "i",
    author: "user",
    timestamp: 1,
    content: { role: "user" as const, parts: [{ text }] },
    actions: { stateDelta: {}, artifactDelta: {} },
  }));
  for (const userId of ["u", "v"]) await server.runner.sessions.create({ userId, sessionId: "large" }, {}, events);
  const open = (user: string) =>
    server.handler(
      new Request(`http://localhost/apps/app/users/${user}/sessions/large`, { headers: { "x-user": user } }),
    );
  return { ...server, open };
}

test("a large session arrives whole, each time", async () => {
  const { get } = await withLargeSessions();
  for (const { body } of await Promise.all([1, 2].map(() => get(`${SESSIONS}/large`)))) {
    expect(body.events.map(({ content }) => content.parts[0].text)).toEqual(TEXTS);
  }
});

test("other work runs between the slices of a large session", async () => {
  const { open } = await withLargeSessions();
  let isRead = false;
  void (await open("u")).text().then(() => (isRead = true));
  let turns = 0;
  for (; !isRead; turns++) await tick();
  expect(turns).toBeGreaterThanOrEqual(20);
});

test("an end user's read waits for their own earlier one, and for nobody else's", async () => {
  const { open, runner } = await withLargeSessions();
  const reads = vi.spyOn(runner.store, "readSession");
  const first = await open("u");
  const second = open("u");
  await (await open("v")).text();
  expect(reads.mock.calls.map(([{ userId }]) => userId)).toEqual(["u", "v"]);
  await first.body.cancel();
  expect((await (await second).json()).events).toHaveLength(TEXTS.length);
});

test("a response that is not read is given up, and does not pass for a whole one", async () => {
  const { open } = await withLargeSessions({ readerWaitMs: 50 });
  const unread = await open("u");
  await (await open("u")).body.cancel();
  await expect(unread.text()).rejects.toThrow("not read to its end");
});
