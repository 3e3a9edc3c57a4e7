import { existsSync, readdirSync, readFileSync, rmdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { InMemoryStore, pythonTool } from "adk-gen";
import { describe, expect, test, vi } from "vitest";
import { folderWith } from "../sandbox/harness.js";
import { replicaOn } from "../sandbox/replica.js";
import { runnerOf, SESSION, scripted } from "../support/agents.js";
import { ON_LINUX, ON_WINDOWS } from "../support/systems.js";

const WRITE = "open('/out/secret', 'w', 1).write('old\\n')";
const LIST = "import os\nos.listdir('/out')";
const grantsOn = (from: string) => ({ mounts: { "/out": { from, access: "read-write" } } }) as const;

describe.runIf(ON_LINUX)("a tree whose paths are longer than the host takes", () => {
  const DEEP = `import os
for level in range(5):
  path = f'/out/{level}' + ('/' + 'n' * 200) * 12
  os.makedirs(path)
  if level == 0: open(path + '/file', 'wb', 0).write(bytes(600_000))
  else: os.rename(f'/out/{level - 1}', os.fsencode(path) + b'/\\xff')`;

  test("counts toward the disk limit, with all that is in it", async () => {
    const replica = replicaOn(new InMemoryStore(), { ...grantsOn(folderWith()), limits: { diskBytes: 2 ** 20 } });
    const write = (name: string) => replica.run(`open('/out/${name}', 'wb', 0).write(bytes(100_000))`);
    await replica.run(DEEP);
    const results = [await write("a"), await write("b")];
    await replica.sessions.delete(SESSION);
    expect(results).toMatchObject([{ output: 100_000 }, { stderr: expect.stringContaining("No space left") }]);
  });

  test("is deleted with its session, and what a link in it leads to is not", async () => {
    const [from, outside] = [folderWith(), folderWith({ "sub/kept": "" })];
    const replica = replicaOn(new InMemoryStore(), grantsOn(from));
    expect(await replica.run(DEEP)).toMatchObject({ status: "success" });
    symlinkSync(outside, join(from, readdirSync(from)[0], "4", "link"));
    await replica.sessions.delete(SESSION);
    expect([readdirSync(from), existsSync(join(outside, "sub/kept"))]).toEqual([[], true]);
  });
});

test.skipIf(ON_WINDOWS)("Python cannot take away the modes that deleting needs", async () => {
  const from = folderWith();
  const code = "import os\nos.mkdir('/out/d')\nfor path in '/out/d', '/out': os.chmod(path, 0)";
  await replicaOn(new InMemoryStore(), grantsOn(from)).run(code);
  const own = join(from, readdirSync(from)[0]);
  expect([own, join(own, "d")].map((folder) => statSync(folder).mode & 0o777)).toEqual([0o700, 0o700]);
});

describe("a sandbox that a hand-written toolset offers", () => {
  const runnerWith = (box: object, store = new InMemoryStore()) => {
    const replies = [{ call: "python", args: { code: WRITE } }, { text: "done" }];
    return runnerOf(scripted("agent", replies, { tools: [{ name: "box", ...box }] }), store);
  };

  test("loses a deleted session's folder, and closes with the runner", async () => {
    const from = folderWith();
    const made = [0, 1].map(() => pythonTool({ name: "python", ...grantsOn(from) }));
    const closes = made.map((tool) => vi.spyOn(tool, "close"));
    let offers = 0;
    const runner = runnerWith({ tools: () => [made[offers++]] });
    await runner.say("go");
    expect(readdirSync(from)).toHaveLength(1);
    await runner.sessions.delete(SESSION);
    await runner.close();
    expect([readdirSync(from), closes.map(({ mock }) => mock.calls.length)]).toEqual([[], [1, 1]]);
  });

  test("loses it through any runner, if it is among the members", async () => {
    const [from, store] = [folderWith(), new InMemoryStore()];
    await replicaOn(store, grantsOn(from)).run(WRITE);
    const members = [pythonTool({ name: "python", ...grantsOn(from) })];
    await runnerWith({ members, tools: () => members }, store).sessions.delete(SESSION);
    expect(readdirSync(from)).toEqual([]);
  });
});

describe.each([
  ["with its session's mark", true],
  ["with no mark, as release 0.1.0 left it,", false],
])("a folder %s", (_, marked) => {
  async function written() {
    const [from, store] = [folderWith(), new InMemoryStore()];
    await replicaOn(store, grantsOn(from)).run(WRITE);
    const own = join(from, readdirSync(from)[0]);
    if (!marked) rmdirSync(join(own, readdirSync(own)[0]));
    return { from, store };
  }

  test("is found by that session on another runner", async () => {
    const { from, store } = await written();
    expect((await replicaOn(store, grantsOn(from)).run(LIST)).output).toEqual(["secret"]);
  });

  test("is kept from a later session of the same id, and deleted with it", async () => {
    const { from, store } = await written();
    await runnerOf(scripted("agent", []), store).sessions.delete(SESSION);
    await setTimeout(5);
    const replica = replicaOn(store, grantsOn(from));
    expect((await replica.run(LIST)).output).toEqual([]);
    const earlier = join(from, readdirSync(from)[1]);
    expect(readFileSync(join(earlier, readdirSync(earlier)[0], "secret"), "utf8")).toBe("old\n");
    await replica.sessions.delete(SESSION);
    expect(readdirSync(from)).toEqual([]);
  });
});
