// These download the real packages, from Pyodide's CDN or from the mirror in ADK_GEN_PYODIDE_URL.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { distributedPin } from "../../packaging/distribution/distributed-pin.js";
import type { LockedWheel } from "../../packaging/locked-wheel.js";
import { folderWith, sandboxWith } from "../sandbox/harness.js";

vi.setConfig({ testTimeout: 900_000 });

/** These packages and all that they need, whatever the index has come to offer. */
function distributed(...names: string[]): LockedWheel[] {
  const needed = new Set(names);
  for (const name of needed) for (const text of distributedPin(name).requires) needed.add(text.split("=")[0]);
  return [...needed].map(distributedPin);
}

const TABLE = `import io, pandas as pd
text = "day,region,sales\\n2024-01-31,north,2\\n2024-02-01,south,5\\n2024-02-02,north,4"
table = pd.read_csv(io.StringIO(text), parse_dates=["day"])`;

test.each([
  ["pandas", "groups a table", `${TABLE}\ntable.groupby("region").sales.sum().to_dict()`, { north: 6, south: 5 }],
  [
    "pandas",
    "knows time zones",
    `${TABLE}\ntable.day.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo").iloc[0].isoformat()`,
    "2024-01-31T09:00:00+09:00",
  ],
  [
    "scipy",
    "computes, with OpenBLAS too",
    `from scipy import integrate, linalg, optimize, stats
found = [linalg.det([[2, 0], [0, 3]]), integrate.quad(lambda x: 2 * x, 0, 3)[0], stats.norm.cdf(0),
    optimize.brentq(lambda x: x - 2, 0, 5)]
[round(float(value), 6) for value in found]`,
    [6, 9, 0.5, 2],
  ],
  [
    "pillow",
    "writes and reads images",
    `import io
from PIL import Image
def size_of(format):
    Image.new("RGB", (3, 2), "red").save(file := io.BytesIO(), format)
    return Image.open(file).convert("L").size
[size_of(format) for format in ("PNG", "JPEG", "WEBP", "TIFF")]`,
    Array(4).fill([3, 2]),
  ],
  [
    "pillow",
    "raises the error that libjpeg reports with longjmp",
    `import io
from PIL import Image
try: Image.new("RGB", (70000, 1)).save(io.BytesIO(), "JPEG")
except (OSError, ValueError): refused = True
refused`,
    true,
  ],
  ["lxml", "runs XPath", `from lxml import etree\netree.fromstring("<a><b>é</b></a>").xpath("string(b)")`, "é"],
  ["shapely", "finds its vendored GEOS", "import shapely\nshapely.box(0, 0, 2, 3).area", 6],
  ["pyyaml", "parses in C", `import yaml\nyaml.load("a: [1]", yaml.CSafeLoader)`, { a: [1] }],
])("%s %s", async (name, _, code, expected) => {
  expect(await sandboxWith({ packages: distributed(name) }).value(code)).toEqual(expected);
});

test("DuckDB runs a query, and reports a wrong one", async () => {
  const code = `import duckdb
try: duckdb.sql("selec")
except duckdb.Error as error: name = type(error).__name__
name, duckdb.sql("select sum(range) from range(5)").fetchone()`;
  const { value } = sandboxWith({ packages: distributed("duckdb"), clock: true });
  expect(await value(code)).toEqual(["ParserException", [10]]);
});

test("scikit-learn fits a regression, a forest and clusters", async () => {
  const code = `from sklearn import cluster, ensemble, linear_model
x, y = [[0], [1], [10], [11]], [0, 0, 1, 1]
labels = cluster.KMeans(2, random_state=0).fit_predict(x).tolist()
[round(linear_model.LinearRegression().fit(x, [0, 2, 20, 22]).coef_[0], 6),
 ensemble.RandomForestClassifier(random_state=0).fit(x, y).predict([[12]])[0], [labels.count(one) for one in (0, 1)]]`;
  const { value } = sandboxWith({ packages: distributed("scikit-learn"), clock: true });
  expect(await value(code)).toEqual([2, 1, [2, 2]]);
});

test("pandas draws a chart with matplotlib, and a session keeps its table through a rollback", async () => {
  const from = folderWith();
  const { run, value } = sandboxWith({
    packages: distributed("pandas", "matplotlib"),
    mode: "repl",
    mounts: { "/out": { from, access: "read-write", shared: true } },
  });
  await value(TABLE);
  expect((await run("del table\nwhile True: pass", { timeout_secs: 1 })).status).toBe("timeout");
  await value(`table.plot.bar("region", "sales", title="$x^2$").figure.savefig("/out/chart.png", dpi=100)`);
  const png = readFileSync(join(from, "chart.png"));
  expect([png.toString("latin1", 1, 4), png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual(["PNG", 640, 480]);
});
