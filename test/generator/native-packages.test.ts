import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { holdsOn, loadsOn, NATIVE_TARGETS } from "../../packaging/requirements/native-targets.js";
import { markerFor } from "../../packaging/uv/target-marker.js";
import { wheelFor } from "../../packaging/uv/target-wheel.js";
import { LOCK, native, nativeApp } from "../native/packages-project.js";
import { serveIndex, wheel } from "../support/package-index.js";
import { scratchDir } from "../support/scratch.js";

const RELEASE = { name: "a", version: "1.0", marker: "python_version >= '3.12'", hashes: ["0".repeat(64)] };
const ENTRY = "a>=1; python_version >= '3.12'";

function lockWith(release: object) {
  const python = { engine: "native", requirements: [ENTRY], releases: [release] };
  return { [LOCK]: `${JSON.stringify({ format: 1, sandboxes: { python } }, null, 2)}\n` };
}

/** An app on a machine with no uv. */
async function appWithoutUv(files = {}) {
  const index = await serveIndex([wheel("a 1.0")]);
  vi.stubEnv("PATH", scratchDir());
  return { ...nativeApp(files), index };
}

test("a lock that fits builds and checks with neither uv nor the index", async () => {
  const app = await appWithoutUv(lockWith(RELEASE));
  expect(await app.build([ENTRY])).toEqual([]);
  expect(app.check(['A >= 1;python_version>="3.12"'])).toEqual([]);
  expect(app.index.requests).toEqual([]);
  expect(app.folder.read(LOCK)).toBe(lockWith(RELEASE)[LOCK]);
  expect(app.folder.read("generated/app.grants.md")).toContain("`a 1.0`, where `python_version >= '3.12'`");
});

test.each([
  [RELEASE, "a>=1", "outdated-lock"],
  [{ ...RELEASE, version: "0.9" }, ENTRY, "outdated-lock"],
  [{ ...RELEASE, hashes: [] }, ENTRY, "invalid-lock"],
  [{ ...RELEASE, marker: "os_name == 'a'\n-e ." }, ENTRY, "invalid-lock"],
])("the release %j for %s gives %s", async (release, entry, code) => {
  expect((await appWithoutUv(lockWith(release))).check([entry])).toEqual([code]);
});

test("a change of engine outdates the lock, either way", async () => {
  const app = await appWithoutUv(lockWith(RELEASE));
  const pyodide = { python: { packages: ["a>=1"] } };
  expect(app.check(pyodide)).toEqual(["outdated-lock"]);
  expect(await app.build(pyodide)).toEqual([]);
  expect(app.check({ python: native(["a>=1"]) })).toEqual(["outdated-lock"]);
});

test.each([
  ["--index-url=x", "invalid-requirement"],
  ["a\n--no-index", "invalid-requirement"],
  ["a===$HOME", "invalid-requirement"],
  ["a @ https://example.invalid/a.zip", "invalid-requirement"],
  ["a; python_version >", "invalid-requirement"],
  ["a-1.0-cp312-cp312-win_amd64.whl", "invalid-requirement"],
  ["a; sys_platform == 'emscripten'", "no-effect"],
])("the entry %j gives %s before uv is needed", async (entry, code) => {
  expect(await (await appWithoutUv()).build([entry])).toEqual([expect.stringContaining(`| ${code}:`)]);
});

test.each([
  ["py2.py3-none-any", true],
  ["py313-none-any", false],
  ["py2-none-any", false],
  ["cp39-abi3-manylinux2014_x86_64.manylinux_2_17_x86_64", true],
  ["cp313-abi3-manylinux_2_28_x86_64", false],
  ["cp312-cp312-manylinux_2_28_aarch64", false],
  ["cp312-cp312-musllinux_1_2_x86_64", false],
  ["cp311-cp311-linux_x86_64", false],
  ["pp311-pypy311_pp73-manylinux_2_28_x86_64", false],
])("whether Python 3.12 on x86_64 loads %s is %s", (tag, expected) => {
  expect(loadsOn({ minor: 12, machine: "x86_64" }, `a-1.0-${tag}.whl`)).toBe(expected);
});

test("a bundle takes the locked wheel that most machines can load, and none for a Python that is too old", async () => {
  const tags = ["py3-none-any", ...[28, 17, 5].map((glibc) => `cp310-abi3-manylinux_2_${glibc}_x86_64`)];
  const wheels = tags.map((tag, index) => wheel("a 1.0", [`unique${index}`], { tag, python: ">=3.12" }));
  await serveIndex(wheels);
  const release = { name: "a", version: "1.0", hashes: wheels.slice(0, 3).map(({ sha256 }) => sha256) };
  expect((await wheelFor({ minor: 12, machine: "x86_64" }, release)).file).toBe(wheels[2].file);
  expect((await wheelFor({ minor: 12, machine: "aarch64" }, release)).file).toBe(wheels[0].file);
  await expect(wheelFor({ minor: 11, machine: "x86_64" }, release)).rejects.toThrow("a 1.0 for Python 3.11 on x86_64");
});

test("a marker holds on exactly its targets, and on later Pythons as on the newest", () => {
  const property = fc.property(fc.subarray([...NATIVE_TARGETS], { minLength: 1 }), (targets) => {
    const marker = markerFor(targets);
    expect(NATIVE_TARGETS.filter((target) => holdsOn(target, marker))).toEqual(targets);
    const newest = NATIVE_TARGETS.at(-1);
    expect(holdsOn({ ...newest, minor: 99 }, marker)).toBe(targets.includes(newest));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
