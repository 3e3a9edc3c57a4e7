import { readdirSync, readFileSync } from "node:fs";
import { zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { wheelContents } from "../../cli/bundle/sandboxes.js";
import { lockedPackages } from "../../generator/lower/packages.js";
import { CATALOGUE, PYODIDE_VERSION } from "../../packaging/distribution/catalogue.js";
import { distributedPin } from "../../packaging/distribution/distributed-pin.js";
import { cacheFolder } from "../../packaging/install/cache-folder.js";
import { fetchWheel, sha256Of } from "../../packaging/install/wheel-cache.js";
import { lockText, type Pin, parseLock } from "../../packaging/lock.js";
import { parseEntry } from "../../packaging/requirements/entry.js";
import { PLATFORM, TARGET } from "../../packaging/requirements/target.js";
import { parseDistributedName } from "../../packaging/requirements/wheel-name.js";
import { lockSandbox } from "../../packaging/resolver/lock-sandbox.js";
import { catalogueSource } from "../../scripts/catalogue-source.js";
import { serveMirror } from "../support/distribution-mirror.js";
import { serveIndex, wheel } from "../support/package-index.js";
import { sandboxWith } from "./harness.js";

const COMPILED = { tag: `cp314-cp314-${PLATFORM}` };

async function lock(texts: string[], earlier: readonly Pin[] = []): Promise<readonly Pin[]> {
  const entries = texts.map((text) => parseEntry(text, String));
  const outcome = await lockSandbox(entries, earlier, ".", undefined);
  if ("message" in outcome) throw new Error(outcome.message);
  return outcome.wheels as Pin[];
}

/** A star marks a file of the distribution. */
const shown = (pins: readonly Pin[]) =>
  pins.map(({ name, version, distribution }) => `${name} ${version}${distribution ? "*" : ""}`).join(", ");

const lockOf = (wheels: readonly Pin[]) =>
  lockText({ target: TARGET, sandboxes: new Map([["python", { requirements: [], wheels }]]) });

const distributed = ({ name, version, file, sha256 }: Pin): Pin => ({
  name,
  version,
  file,
  sha256,
  distribution: PYODIDE_VERSION,
});

describe("the catalogue", () => {
  test("is that of the pinned Pyodide", () => {
    expect(readFileSync("packaging/distribution/catalogue.ts", "utf8")).toBe(catalogueSource());
  });

  test("holds only files that the sandbox can load and a lock can hold, with all that they need", () => {
    const named = CATALOGUE.trim()
      .split("\n")
      .map((line) => parseDistributedName(line.split(" ")[0]));
    expect(named.filter((one) => one?.rank === undefined)).toEqual([]);
    const pins = named.map(({ name }) => distributedPin(name));
    expect(pins.flatMap(({ requires }) => requires).filter((text) => !distributedPin(text.split("=")[0]))).toEqual([]);
    expect(parseLock(lockOf(pins))?.sandboxes.get("python")?.wheels).toEqual(pins);
  });
});

describe("resolving", () => {
  const PANDAS = "numpy 2.4.6*, pandas 3.0.2*, python-dateutil 2.9.0.post0*, pytz 2026.1.post1*, six 1.17.0*";
  const listed = () => [
    wheel("numpy 2.6.0", [], COMPILED),
    wheel("python-dateutil 4.0.0"),
    wheel("requests 2.33.1"),
    wheel("shapely 0.1"),
    wheel("report 1", ["pandas>=2"]),
  ];

  test("pandas and matplotlib lock with no network, by hash and with no address", async () => {
    (await serveIndex([])).stop();
    const pins = await lock(["pandas", "matplotlib", "numpy", "cycler"]);
    expect(pins.map(({ name }) => name).join(" ")).toBe(
      "contourpy cycler fonttools kiwisolver matplotlib numpy packaging pandas pillow pyparsing python-dateutil pytz six",
    );
    const text = lockOf(pins);
    expect(text).not.toContain("/");
    expect(lockedPackages({ lock: parseLock(text), native: new Set() } as never, "python")).toContainEqual({
      name: "pandas",
      version: "3.0.2",
      file: `pandas-3.0.2-cp314-cp314-${PLATFORM}.whl`,
      sha256: "45ff57772cc2f366a8582c7d3097cc4e6676342ecd5a3c08184a43462d5a02ae",
      distribution: PYODIDE_VERSION,
    });
  });

  test.each(["requests", "pandas>=99"])("%s still needs the index", async (text) => {
    (await serveIndex([])).stop();
    await expect(lock([text])).rejects.toThrow(/cannot fetch .*PIP_INDEX_URL/);
  });

  test.each([
    [["numpy"], "numpy 2.6.0"],
    [["numpy<2.6"], "numpy 2.4.6*"],
    [["requests"], "requests 2.33.1"],
    [["shapely"], "numpy 2.4.6*, shapely 2.1.2*"],
    [["numpy", "pandas"], PANDAS],
    [["numpy", "report"], PANDAS.replace("six", "report 1, six")],
    [["pandas", "python-dateutil>=4"], "numpy 2.4.6*, pandas 3.0.2*, python-dateutil 4.0.0, pytz 2026.1.post1*"],
    [["libsuitesparse"], "libopenblas 0.3.31*, libsuitesparse 5.11.0*"],
  ])("%j gives %s", async (texts, expected) => {
    await serveIndex(listed());
    expect(shown(await lock(texts))).toBe(expected);
  });

  test.each([
    [["pandas", "numpy>=2.6"], /numpy==2.4.6 \(from pandas 3.0.2\)/],
    [["pandas<3"], /Pyodide's distribution has pandas 3.0.2/],
  ])("%j is refused with the reason", async (texts, reason) => {
    await serveIndex(listed());
    await expect(lock(texts)).rejects.toThrow(reason);
  });

  test("a pin stays, unless a compiled package was built against another version", async () => {
    const index = await serveIndex(listed());
    const first = await lock(["numpy", "python-dateutil"]);
    const second = await lock(["numpy", "python-dateutil", "pandas"], first);
    expect(shown(second)).toBe("numpy 2.4.6*, pandas 3.0.2*, python-dateutil 4.0.0, pytz 2026.1.post1*");
    index.requests.length = 0;
    expect(shown(await lock(["numpy"], second))).toBe("numpy 2.4.6*");
    expect(index.requests).toEqual([]);
  });

  test("an extra is read from the wheel, whose other dependencies give way to the distribution's", async () => {
    const own = wheel("tables 1", ["absent", "sheets; extra == 'excel'"], { extras: ["excel"] });
    await serveIndex([wheel("sheets 2")]);
    await serveMirror([own]);
    const pins = await lock(["tables[excel]"], [{ ...distributed(own), requires: ["pytz"] }]);
    expect(shown(pins)).toBe("pytz 2026.1.post1*, sheets 2, tables 1*");
  });
});

describe("a mirror", () => {
  const tiny = wheel("tiny 1");

  test("serves a file once, and alone gets its credentials", async () => {
    const index = await serveIndex([]);
    const { requests } = await serveMirror([tiny], "me:secret@");
    await fetchWheel(distributed(tiny));
    expect(readFileSync(await fetchWheel(distributed(tiny)))).toEqual(Buffer.from(tiny.bytes));
    expect(requests).toEqual([{ url: `/full/${tiny.file}`, authorization: `Basic ${btoa("me:secret")}` }]);
    expect(index.requests).toEqual([]);
  });

  test("that has other bytes, lacks the file or is down is named, and nothing is kept", async () => {
    await serveIndex([]);
    const { stop } = await serveMirror([wheel("tiny 1", ["more"])], "me:secret@");
    await expect(fetchWheel(distributed(tiny))).rejects.toThrow(`where ${tiny.sha256} is expected`);
    const other = distributed(wheel("other 1"));
    await expect(fetchWheel(other)).rejects.toThrow(/http:\/\/127[^@]* lacks it; ADK_GEN_PYODIDE_URL must name/);
    stop();
    await expect(fetchWheel(other)).rejects.toThrow("check the network, ADK_GEN_PYODIDE_URL and any proxy");
    expect(readdirSync(cacheFolder())).toEqual([]);
  });

  test("gives a bundle its files", async () => {
    await serveIndex([]);
    await serveMirror([tiny]);
    const apps = [{ sandboxes: { python: { packages: [distributed(tiny)] } } }];
    const contents = await wheelContents(apps as never, ".");
    expect([...contents]).toEqual([[`wheels/${tiny.sha256}.whl`, { kind: "copy", from: expect.any(String) }]]);
  });

  test("gives a sandbox its files, with a backend for matplotlib that needs no web page", async () => {
    const bytes = zipSync({ "matplotlib/mpl-data/matplotlibrc": Buffer.from("#a: 1\n#backend: webagg\n#b: 2\n") });
    const plots = { ...wheel("matplotlib 1"), bytes, sha256: sha256Of(bytes) };
    await serveIndex([]);
    await serveMirror([tiny, plots]);
    const code = "import tiny; tiny.version, open('/lib/site-packages/matplotlib/mpl-data/matplotlibrc').read()";
    const { value } = sandboxWith({ packages: [tiny, plots].map(distributed) });
    expect(await value(code)).toEqual(["1", "#a: 1\n#backend: Agg\n#b: 2\n"]);
  });
});
