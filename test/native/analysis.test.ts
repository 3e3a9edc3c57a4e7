import type { LockedRelease } from "adk-gen";
import { beforeAll, expect, test } from "vitest";
import { parseNativeEntry } from "../../packaging/requirements/entry.js";
import { lockReleases } from "../../packaging/uv/lock-releases.js";
import { replicaOn } from "../sandbox/replica.js";
import { analyst } from "../support/analyst.js";
import { newDatabase, openAt } from "../support/stores.js";
import { NATIVE, nativeWith } from "./native-sandbox.js";

const PLOT = "import matplotlib.pyplot as plt\nplt.plot([1, 2])";
let packages: readonly LockedRelease[];
let sandbox: ReturnType<typeof nativeWith>;

beforeAll(async () => {
  const [pandas, matplotlib] = ["pandas", "matplotlib"].map((name) => parseNativeEntry(name, String));
  const locked = await lockReleases([pandas, matplotlib], [], ".", undefined);
  if (!("lock" in locked)) throw new Error(locked.message);
  packages = locked.lock.releases;
  sandbox = nativeWith({ packages });
  await sandbox.value("");
});

test("packages are imported ahead, in a subprocess's reach, and random in each call", async () => {
  const code =
    "import sys\n['pandas' in sys.modules, __import__('numpy').random.rand(), __import__('random').random()]";
  const [first, second] = [await sandbox.value(code), await sandbox.value(code)];
  expect([first[0], first[1] === second[1], first[2] === second[2]]).toEqual([true, false, false]);
  expect(
    await sandbox.value("import subprocess, sys\nsubprocess.call([sys.executable, '-c', 'import dateutil'])"),
  ).toBe(0);
});

test("the default limits hold a million rows, and showing a figure needs no grant", async () => {
  const code = `import numpy as np, pandas as pd
table = pd.DataFrame({"k": np.arange(10**6) % 7, "v": 1.0})
${PLOT}; plt.show()
[table.groupby("k").v.sum().sum(), (np.ones((300, 300)) @ np.ones((300, 300)))[0, 0], plt.get_fignums()]`;
  expect(await sandbox.run(code)).toMatchObject({ stderr: "", output: [1e6, 300, []] });
});

test("a figure that is shown, or left open and unsaved, is saved once under the first free number", async () => {
  const calls: [code: string, files: string[]][] = [
    [`import matplotlib; matplotlib.use("Agg")\n${PLOT}; plt.show(); plt.plot([3])`, ["figure-1.png", "figure-2.png"]],
    ["1", []],
    ["plt.show()", []],
    [`${PLOT}; plt.savefig("/artifacts/own.png")`, ["own.png"]],
    ["plt.title('changed')", ["figure-3.png"]],
    [`plt.close(); ${PLOT}; plt.close(); plt.figure()`, []],
  ];
  const runner = analyst(
    calls.map(([code]) => code),
    { ...NATIVE, mode: "repl", packages },
  );
  for (const [code, names] of calls) {
    const [{ stderr, files }] = await runner.turn();
    expect([stderr, files.map(({ name }) => name).sort()], code).toEqual(["", names]);
  }
  expect((await runner.text("figure-1.png")).slice(1, 4)).toBe("PNG");
});

test("data frames and arrays are there after a restart", async () => {
  const database = await newDatabase("sqlite");
  const replica = async () => replicaOn(await openAt(database), { ...NATIVE, packages });
  await (await replica()).run(
    "import numpy as np, pandas as pd\ntable = pd.DataFrame({'v': np.arange(10**6), 's': 'a'})",
  );
  const code = "table.loc[0, 'v'] = 5\n[table.v.sum(), pd.__name__]";
  expect(await (await replica()).run(code)).toMatchObject({ stderr: "", output: [499_999_500_005, "pandas"] });
});

test("a Series keeps its labels, repeated ones too", async () => {
  const code =
    "import pandas as pd\n[pd.Series(['a', 'b', 'a']).value_counts(), pd.Series([1, None], index=['x', 'x'])]";
  expect(await sandbox.value(code)).toEqual([
    { a: 2, b: 1 },
    [
      ["x", 1],
      ["x", "NaN"],
    ],
  ]);
});

test("a figure that a variable holds is not saved again after a restart", async () => {
  const store = await openAt(await newDatabase("sqlite"));
  const turn = async (code: string) => (await analyst([code], { ...NATIVE, mode: "repl", packages }, store).turn())[0];
  expect((await turn(`${PLOT}; figure = plt.gcf()`)).files).toHaveLength(1);
  expect(await turn("len(figure.axes)")).toMatchObject({ output: 1, files: [] });
});
