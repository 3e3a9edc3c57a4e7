import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { functionTool, oneShotExecutor, replExecutor } from "adk-gen";
import { expect, onTestFinished, test } from "vitest";
import { either, folderWith, ON_ENGINE, SPIN } from "./harness.js";

function setUp(create) {
  const data = folderWith({ "top.txt": "top", "public/a.txt": "a" });
  const out = folderWith();
  symlinkSync(folderWith({ "secret.txt": "secret" }), join(data, "link"));
  const executor = create({
    ...ON_ENGINE,
    mounts: { "/data": { from: data }, "/out": { from: out, access: "read-write" } },
    env: { A: "first value", B: "second value" },
    functions: [functionTool({ name: "answer", description: "The answer.", execute: () => 42 })],
    limits: { timeoutMs: 5000 },
  });
  onTestFinished(() => executor.stop());
  const value = async (code, policy) => (await executor.execute({ code, policy })).output;
  return { executor, out, value };
}

test("a one-shot executor keeps nothing, binds input, and writes to the folder itself", async () => {
  const { executor, out, value } = setUp(oneShotExecutor);
  expect(
    await executor.execute({
      code: either(
        "x = 1\nopen('/out/n', 'w').write(str(answer() + input))",
        "x = 1\nfs.writeSync(fs.openSync('/out/n', 'w'), String(await answer() + input))",
      ),
      input: 1,
    }),
  ).toMatchObject({ status: "success", output: 2 });
  expect([readFileSync(join(out, "n"), "utf8"), await value(either("'x' in globals()", "'x' in globalThis"))]).toEqual([
    "43",
    false,
  ]);
});

test("a policy narrows one call to a subfolder, fewer variables and no functions", async () => {
  const { executor, value } = setUp(oneShotExecutor);
  const code = either(
    "import os\n[os.path.exists('/data/top.txt'), os.path.exists('/data/public/a.txt'), os.access('/out', os.W_OK), list(os.environ), 'answer' in dir(__builtins__) + dir()]",
    "[fs.existsSync('/data/top.txt'), fs.existsSync('/data/public/a.txt'), await fs.promises.access('/out', 2).then(() => true, () => false), Object.keys(process.env), 'answer' in globalThis]",
  );
  expect(
    await value(code, { mounts: { "/data/public": "read-only", "/out": "read-only" }, env: ["B"], functions: [] }),
  ).toEqual([false, true, false, ["B"], false]);
  expect(await value(code, executor.grantedPolicy())).toEqual([true, true, true, ["A", "B"], true]);
  expect((await executor.execute({ code: SPIN, policy: { limits: { timeoutMs: 50 } } })).status).toBe("timeout");
});

test.each([
  [{ mounts: { "/etc": "read-only" } }, "the folder /etc"],
  [{ mounts: { "/database": "read-only" } }, "the folder /database"],
  [{ mounts: { "/data/../out": "read-only" } }, "the folder /data/../out"],
  [{ mounts: { "/data/link": "read-only" } }, "/data/link, which is no folder inside /data"],
  [{ mounts: { "/data/public": "read-write" } }, "read-write access to /data/public"],
  [{ env: ["HOME"], functions: ["other"] }, "the variable HOME; the function other"],
  [{ limits: { timeoutMs: 5001 } }, "limits.timeoutMs of 5001 (granted: 5000)"],
  [{ network: true }, "network"],
])("the policy %j is refused before any code runs", async (policy, excess) => {
  const { out, value } = setUp(oneShotExecutor);
  await expect(value(either("open('/out/ran', 'w')", "fs.openSync('/out/ran', 'w')"), policy)).rejects.toMatchObject({
    kind: "config",
    message: `the policy asks for more than was granted: ${excess}`,
  });
  expect(existsSync(join(out, "ran"))).toBe(false);
});

test("a policy cannot change the clock in a way that the grants or the engine forbid", async () => {
  await expect(setUp(oneShotExecutor).value("1", { clock: !ON_ENGINE.clock })).rejects.toThrow(
    ON_ENGINE.clock ? "cannot take the clock" : "more than was granted: the clock",
  );
});

test("a REPL executor keeps its variables and its policy until a restart", async () => {
  const { executor, value } = setUp(replExecutor);
  await executor.start();
  await value("x = 1", { env: ["A", "B"], functions: [] });
  await expect(value("x")).rejects.toThrow("call restart()");
  expect(await value("x + 1", { functions: [], env: ["B", "A"] })).toBe(2);
  await executor.restart();
  expect(await value(either("y = answer()\n'x' in globals()", "y = await answer()\n'x' in globalThis"))).toBe(false);
  await executor.start();
  expect(await value("y", executor.grantedPolicy())).toBe(42);
  await executor.stop();
  expect(await value(either("'y' in globals()", "'y' in globalThis"))).toBe(false);
});

test("the prompt snippet names the grants and shows no value or host path", () => {
  const { executor, out } = setUp(replExecutor);
  expect(executor.promptSnippet()).toMatch(
    either(
      /persist.*\/data \(read-only\), \/out \(read-write\).*A, B.*def answer\(\)/s,
      /persist.*\/data \(read-only\), \/out \(read-write\).*A, B.*function answer\(/s,
    ),
  );
  expect(executor.promptSnippet()).not.toMatch(new RegExp(`first value|${out}`));
});

test.each([either("print", "console"), "class", "two words"])(
  "the host function name %j is refused at construction",
  (name) => {
    expect(() => oneShotExecutor({ ...ON_ENGINE, functions: [functionTool({ name, execute: () => 1 })] })).toThrow(
      new RegExp(`"${name}" is .*, so it cannot name a host function`),
    );
  },
);
