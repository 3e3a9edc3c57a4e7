import { getEventListeners } from "node:events";
import { PassThrough } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { readInTurns } from "../../runtime/sandbox/engines/wasm/pool/read-in-turns.js";
import { inLane } from "../../runtime/sandbox/images/lanes.js";
import { FairQueue } from "../../runtime/sandbox/scheduling/fair-queue.js";
import { sandboxWith } from "../sandbox/harness.js";
import { gate, tick, tool } from "../support/agents.js";

describe("the queue", () => {
  /** Queues the calls, and starts all that may start. Gives their users, in order. */
  function offer(queue: FairQueue<{ user: string }>, calls: string) {
    for (const user of calls) queue.add({ user });
    let started = "";
    for (const waiter of queue.next()) {
      queue.delete(waiter);
      queue.started(waiter.user);
      started += waiter.user;
    }
    return started;
  }

  test("gives a lone user every shared place, and keeps more for others", () => {
    const queue = new FairQueue(16);
    expect(offer(queue, "a".repeat(48))).toBe("a".repeat(16));
    expect(offer(queue, "b".repeat(48) + "c".repeat(48))).toBe("bcbcbcbc");
    expect(offer(queue, "ddefghijkl")).toBe("defghijk");
    expect(queue.mayStart("z")).toBe(false);
  });

  test("gives a freed place to the user who runs least", () => {
    const queue = new FairQueue(4);
    expect([offer(queue, "aaaaaaaa"), offer(queue, "bbbb")]).toEqual(["aaaa", "b"]);
    const next = () => {
      queue.ended("a");
      return offer(queue, "");
    };
    expect([next(), next(), next()]).toEqual(["", "b", "a"]);
  });
});

test("users take turns at moving large images, two at a time", async () => {
  const moving = new Map<string, () => void>();
  const moves = ["a1", "a2", "a3", "b1", "b2", "c1"].map((name) =>
    inLane(2 ** 25, { appName: "app", userId: name[0] }, () => {
      const { open, opened } = gate();
      moving.set(name, open);
      return opened;
    }),
  );
  const seen: string[] = [];
  for (await tick(); moving.size > 0; await tick()) {
    seen.push([...moving.keys()].join());
    const [[name, finish]] = moving;
    moving.delete(name);
    finish();
  }
  await Promise.all(moves);
  expect(seen).toEqual(["a1,b1", "b1,c1", "c1,a2", "a2,b2", "b2,a3", "a3"]);
});

test("results that are slow to parse get a turn of the event loop each, and lose no data", async () => {
  const seen: string[] = [];
  const pipes = ["a", "b", "c"].map((name) => {
    const pipe = new PassThrough();
    readInTurns(pipe, (data) => {
      seen.push(name + data);
      setImmediate(() => seen.push("turn"));
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    });
    return pipe;
  });
  await tick();
  for (const pipe of pipes) pipe.write("1");
  await vi.waitUntil(() => seen.length === 6);
  expect(seen).toEqual(["a1", "turn", "b1", "turn", "c1", "turn"]);
});

test("many calls on one signal share one listener, and all stop when it aborts", async () => {
  const python = sandboxWith({ mode: "repl" });
  const controller = new AbortController();
  const { signal } = controller;
  const calls = Array.from({ length: 48 }, () => python.run("while True: pass", {}, { signal }).catch(String));
  const listeners = () => getEventListeners(signal, "abort").length;
  await vi.waitUntil(listeners, 30_000);
  expect(listeners()).toBe(1);
  controller.abort("stop");
  expect([await Promise.all(calls), listeners()]).toEqual([Array(48).fill("stop"), 0]);
});

test("one user's many waiting calls do not hold up another's", { timeout: 120_000 }, async () => {
  let waiting = 0;
  const wait = { ...tool("wait", () => new Promise(() => waiting++)), timeoutMs: 600_000 };
  const python = sandboxWith({ functions: [wait] });
  const hogging = Array.from({ length: 48 }, (_, n) =>
    python.run("wait()", {}, { userId: "a", sessionId: `${n % 3}` }),
  );
  await vi.waitUntil(() => waiting >= 16, 100_000);
  expect(await python.value("1 + 1", { userId: "b" })).toBe(2);
  await python.tool.close();
  for (const { stderr } of await Promise.all(hogging)) expect(stderr).toContain("was closed");
});

test("a user whose running calls hold much memory waits for them, and nobody else does", async () => {
  const releases: (() => void)[] = [];
  const hold = tool("hold", () => new Promise<void>((resolve) => releases.push(resolve)));
  const python = sandboxWith({ functions: [hold], limits: { memoryBytes: 1200 * 2 ** 20 } });
  const ended: string[] = [];
  const run = (userId: string, code: string) => python.value(code, { userId }).then(() => ended.push(userId + code[0]));
  // The allocator grows memory for this, but touches none of it.
  const large = run("a", "open('/dev/null', 'rb', 0).read(1100 * 2**20)\nhold()");
  await vi.waitUntil(() => releases.length > 0, 30_000);
  const second = run("a", "2");
  await run("b", "3");
  await delay(50);
  releases[0]?.();
  await Promise.all([large, second]);
  expect(ended).toEqual(["b3", "ao", "a2"]);
});
