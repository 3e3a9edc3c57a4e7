import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { tool } from "../support/agents.js";
import { either, sandboxWith } from "./harness.js";

/** A sandbox whose function `pay` never ends, and the signals that its calls were given. */
function paying(limits = {}) {
  const signals: AbortSignal[] = [];
  const pay = tool("pay", (_, { signal }) => new Promise(() => signals.push(signal)));
  const python = sandboxWith({ mode: "repl", functions: [pay, tool("quick", () => 1)], limits });
  return { python, signals, underWay: () => vi.waitUntil(() => signals.length > 0, 30_000) };
}

describe("the deadline", () => {
  test.each([0, 50])("ends a loop over a function that takes %i ms, and rolls it back", async (ms) => {
    const functions = [tool("job_status", () => (ms > 0 ? delay(ms, "running") : "running"))];
    const python = sandboxWith({ mode: "repl", functions, limits: { deadlineMs: 400 } });
    await python.value("x = 1");
    const result = await python.run(
      either(
        "x = 2\nprint('began')\nwhile job_status() != 'done': pass",
        "x = 2\nconsole.log('began')\nwhile (await job_status() != 'done');",
      ),
    );
    expect(result).toMatchObject({ status: "timeout", stdout: "began\n" });
    expect(result.stderr).toContain("timed out after 0.4 s, counting its time in host functions");
    expect(await python.value("x")).toBe(1);
  });

  test("by default follows from the other limits", async () => {
    const functions = [tool("job_status", () => delay(100, "running"))];
    const python = sandboxWith({ functions, limits: { timeoutMs: 500, functionTimeoutMs: 200 } });
    const code = either(
      "while True:\n  try: job_status()\n  except HostFunctionError: pass",
      "for (;;) await job_status().catch(() => {})",
    );
    expect((await python.run(code)).stderr).toContain("timed out after 1.1 s");
  });

  test("by default leaves room for a function with a long timeout of its own", async () => {
    const functions = [{ ...tool("report", () => delay(1000, "ready")), timeoutMs: 600_000 }];
    const python = sandboxWith({ functions, limits: { timeoutMs: 500, functionTimeoutMs: 10 } });
    expect(await python.value("report()")).toBe("ready");
    expect(python.tool.description).toContain("1800.5 s with the functions");
  });
});

describe("a host function that is under way when the code is stopped", () => {
  test("by the deadline is aborted, and may have taken effect", async () => {
    const { python, signals } = paying({ deadlineMs: 500 });
    const { stderr } = await python.run(either("quick(); pay()", "await quick(); await pay()"));
    expect(stderr).toContain("The call of pay() was under way, and may have taken effect.");
    expect(stderr).not.toContain("quick");
    expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
  });

  test("by close() is aborted, and may have taken effect", async () => {
    const { python, signals, underWay } = paying();
    const running = python.run("pay()");
    await underWay();
    await python.tool.close();
    expect((await running).stderr).toMatch(/was closed.*pay\(\) was under way, and may have taken effect/);
    expect(signals[0]?.aborted).toBe(true);
  });

  test("by its caller is aborted with the caller's reason", async () => {
    const { python, signals, underWay } = paying();
    const cancel = new AbortController();
    const running = python.run("pay()", {}, { signal: cancel.signal });
    await underWay();
    cancel.abort(new Error("enough"));
    await expect(running).rejects.toThrow("enough");
    expect(signals[0]?.reason).toBe(cancel.signal.reason);
  });
});
