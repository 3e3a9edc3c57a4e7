import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { cacheFolder } from "../../packaging/install/cache-folder.js";
import type { LockedRelease } from "../../packaging/locked-wheel.js";
import { installReleases } from "../../packaging/uv/install.js";
import { serveIndex } from "../support/package-index.js";
import { Folder, scratchDir } from "../support/scratch.js";
import { fullWheel } from "./packages-project.js";

const PYTHON = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).trim();

const releaseOf = ({ name, version, sha256 }: ReturnType<typeof fullWheel>) => ({ name, version, hashes: [sha256] });
const install = (releases: LockedRelease[], signal = new AbortController().signal) =>
  installReleases(releases, PYTHON, signal);
const modulesIn = (site: string) => readdirSync(site).filter((name) => name.endsWith(".py"));
const sites = () => readdirSync(join(cacheFolder(), "sites"));

/** Gives what has been written to stderr since. */
function captureProgress() {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  return () => write.mock.calls.map(([text]) => text).join("");
}

test("installs just the releases whose markers hold, compiled and open to all, and then needs no uv or index", async () => {
  const progress = captureProgress();
  const [top, other, own] = [fullWheel("top 1.0", ["other"]), fullWheel("other 1.0"), fullWheel("own 1.0")];
  const index = await serveIndex([top, other]);
  const wheels = new Folder(scratchDir());
  wheels.write({ [`a #b/${own.file}`]: own.bytes });
  const releases = [
    releaseOf(top),
    { ...releaseOf(other), marker: "python_version < '3'" },
    { ...releaseOf(own), marker: "python_version >= '3'", path: wheels.path(`a #b/${own.file}`) },
  ];
  const umask = process.umask(0o077);
  const site = await install(releases).finally(() => process.umask(umask));
  expect(modulesIn(site)).toEqual(["own.py", "top.py"]);
  expect(readdirSync(join(site, "__pycache__"))).toEqual([
    expect.stringMatching(/^own/),
    expect.stringMatching(/^top/),
  ]);
  const paths = [".", ...readdirSync(site, { recursive: true, encoding: "utf8" })];
  expect(new Set(paths.map((path) => statSync(join(site, path)).mode & 0o777))).toEqual(new Set([0o755, 0o644]));
  const shown = progress();
  expect(shown).toMatch(/installing the sandbox's packages for Python 3.*\+ top==1.0.*installed/s);

  index.stop();
  vi.stubEnv("PATH", scratchDir());
  expect(await install(releases.toReversed())).toBe(site);
  expect(progress()).toBe(shown);
  await expect(install([releaseOf(other)])).rejects.toThrow(/need uv, .*"pipx install uv"/);
});

test("runs none of a package's code, and passes over a file that does not compile", async () => {
  captureProgress();
  const mark = join(scratchDir(), "ran");
  const code = `import os; os.mkdir(${JSON.stringify(mark)})\n`;
  const names = ["hook.pth", "sitecustomize.py", "usercustomize.py", "compileall.py", "__init__.py", "__main__.py"];
  const files = { ...Object.fromEntries(names.map((name) => [name, code])), "broken.py": "def (" };
  const hooked = fullWheel("hooked 1.0", [], { files });
  await serveIndex([hooked]);
  expect(modulesIn(await install([releaseOf(hooked)]))).toContain("sitecustomize.py");
  expect(existsSync(mark)).toBe(false);
});

test.each(["json", "bare"] as const)("refuses other bytes from a %s index, and leaves nothing", async (form) => {
  captureProgress();
  const good = fullWheel("good 1.0");
  await serveIndex([good, fullWheel("bad 1.0", [], { files: { "more.py": "" } })], form);
  await expect(install([releaseOf(good), releaseOf(fullWheel("bad 1.0"))])).rejects.toThrow(/bad==1.0.*Hash mismatch/);
  expect(sites()).toEqual([]);
});

test("says when the interpreter is too old for a release", async () => {
  captureProgress();
  const future = fullWheel("future 1.0", [], { python: ">=3.99" });
  await serveIndex([future]);
  await expect(install([releaseOf(future)])).rejects.toThrow(/^cannot install .*Python>=3.99/);
});

test("installs that race share one folder, and clear away an abandoned draft", async () => {
  captureProgress();
  const tiny = fullWheel("tiny 1.0");
  await serveIndex([tiny]);
  const abandoned = join(cacheFolder(), "sites", "draft-old");
  mkdirSync(abandoned, { recursive: true });
  utimesSync(abandoned, 0, 0);
  const found = await Promise.all([1, 2, 3, 4].map(() => install([releaseOf(tiny)])));
  expect(new Set(found).size).toBe(1);
  expect(sites()).toHaveLength(1);
  expect(modulesIn(found[0])).toEqual(["tiny.py"]);
});

test("an install that is stopped leaves nothing", async () => {
  const tiny = fullWheel("tiny 1.0");
  await serveIndex([tiny]);
  const stop = new AbortController();
  const write = vi.spyOn(process.stderr, "write").mockImplementation((text) => {
    if (String(text).includes("Resolved")) stop.abort(new Error("stopped"));
    return true;
  });
  onTestFinished(() => write.mockRestore());
  await expect(install([releaseOf(tiny)], stop.signal)).rejects.toThrow("stopped");
  expect(sites()).toEqual([]);
});

test("takes wheels from a release's folder, and from the index when they do not fit", async () => {
  captureProgress();
  const [near, far] = [fullWheel("near 1.0"), fullWheel("far 1.0")];
  const index = await serveIndex([near, far]);
  const wheels = new Folder(join(scratchDir(), "a #b, c"));
  wheels.write({ [near.file]: near.bytes });
  expect(modulesIn(await install([{ ...releaseOf(near), folder: wheels.dir }]))).toEqual(["near.py"]);
  expect(index.requests).toEqual([]);
  expect(modulesIn(await install([{ ...releaseOf(far), folder: wheels.dir }]))).toEqual(["far.py"]);
});

test.each([{ name: "-e ." }, { version: "1\n--no-index" }, { marker: "os_name == 'a' --hash=x" }, { hashes: [] }])(
  "refuses a release with %j",
  async (part) => {
    await serveIndex([]);
    await expect(install([{ ...releaseOf(fullWheel("a 1.0")), ...part }])).rejects.toThrow("packages[0] needs");
  },
);
