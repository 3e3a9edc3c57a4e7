import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { buildProject, resolveAndBuild } from "../../cli/build-project.js";
import { openProject } from "../../cli/project-files.js";
import { cacheFolder } from "../../packaging/install/cache-folder.js";
import { fetchWheel } from "../../packaging/install/wheel-cache.js";
import { markerHolds } from "../../packaging/requirements/markers.js";
import { MARKER_VALUES, PLATFORM, PYTHON_VERSION } from "../../packaging/requirements/target.js";
import { allows } from "../../packaging/requirements/versions.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { serveIndex, serveProxy, wheel } from "../support/package-index.js";
import { scratchProject } from "../support/scratch.js";

const LOCK = "spec/app.packages.lock";

function app(files = {}) {
  const folder = scratchProject(files);
  const open = (packages: string[], mounts = {}) => {
    const agents = { main: { model: "openai/gpt-5", instruction: "Help.", tools: ["python"] } };
    folder.write({
      "spec/app.agent.yaml": stringify({ version: 1, sandboxes: { python: { packages, mounts } }, agents }),
    });
    return openProject(folder.path("spec"), folder.path("generated"));
  };
  return {
    folder,
    open,
    check: (packages: string[]) => buildProject(open(packages), "check").diagnostics.map(({ code }) => code),
    /** The pins, or else the diagnostics. */
    async build(packages: string[], mounts = {}) {
      const { diagnostics } = await resolveAndBuild(open(packages, mounts));
      if (diagnostics.length > 0) return diagnostics.map((one) => `${one.line} ${one.code}: ${one.message}`).join("\n");
      const { wheels } = JSON.parse(folder.read(LOCK)).sandboxes.python;
      return wheels.map(({ name, version }) => `${name} ${version}`).join(", ");
    },
  };
}

describe.each(["json", "html", "bare"] as const)("resolving against a %s index", (form) => {
  const wheels = [
    wheel("top 2.0", ["mid>=2"]),
    wheel("top 1.0", ["mid (<2)", 'win; sys_platform == "win32"', 'plus; extra == "All_Of"'], { extras: ["all-of"] }),
    wheel("mid 2.0", ["leaf>=9"]),
    wheel("mid 1.0", ["top"]),
    wheel("plus 1.0"),
    wheel("leaf 1.9"),
    wheel("leaf 1.10"),
    wheel("leaf 2.0", [], { yanked: true }),
    wheel("leaf 3.0", [], { python: ">=3.8,<3.14" }),
    wheel("leaf 4.0", [], { tag: "cp314-cp314-pyemscripten_2025_0_wasm32" }),
    wheel("leaf 5.0rc1"),
    wheel("needs-rc 1.0", ["leaf>=5.0rc1"]),
    wheel("early 0.1a1"),
    wheel("fast 1.0", [], { tag: `cp314-cp314-${PLATFORM}` }),
    wheel("native 1.0", [], { tag: "cp314-cp314-manylinux2014_x86_64" }),
  ];

  test.each([
    [["top"], "mid 1.0, top 1.0"],
    [["Top[all.of]<2"], "mid 1.0, plus 1.0, top 1.0"],
    [["leaf"], "leaf 1.10"],
    [["leaf==2.0"], "leaf 2.0"],
    [["leaf>=1.0a1"], "leaf 5.0rc1"],
    [["leaf", "needs_rc"], "leaf 5.0rc1, needs-rc 1.0"],
    [["early", "fast"], "early 0.1a1, fast 1.0"],
    [["leaf", "native"], /^6 unresolvable-package: .* neither a pure wheel/],
    [["leaf", "nope"], /^6 unresolvable-package: .* no package named nope/],
    [["leaf", "top>=2"], /^6 unresolvable-package: .*leaf>=9 \(from mid 2.0\)/],
    [["top[al-of]<2"], /has no extra "al-of"; did you mean "all-of"/],
  ])("%j gives %s", async (packages, expected) => {
    await serveIndex(wheels, form);
    const { build, folder } = app();
    const succeeds = typeof expected === "string";
    expect(await build(packages)).toEqual(succeeds ? expected : expect.stringMatching(expected));
    expect([folder.has(LOCK), folder.has("generated")]).toEqual([succeeds, succeeds]);
  });
});

test("a conflict is found without trying the versions of unrelated packages", async () => {
  const unrelated = ["b", "c", "d", "e"].flatMap((name) => [...Array(9).keys()].map((n) => wheel(`${name} ${n}`)));
  const index = await serveIndex([wheel("a 2"), wheel("a 1"), ...unrelated, wheel("z 1", ["a<2"])]);
  expect(await app().build([..."abcdez"])).toBe("a 1, b 8, c 8, d 8, e 8, z 1");
  expect(index.requests.filter((url) => /\/b-.*metadata/.test(url))).toEqual(["/files/b-8-py3-none-any.whl.metadata"]);
});

test("the lock has the same bytes whatever the index and the order, and no URL", async () => {
  const texts = [];
  for (const [form, packages] of [
    ["json", ["a", "b"]],
    ["bare", ["B", "a"]],
  ] as const) {
    await serveIndex([wheel("a 1", ["b"]), wheel("b 1")], form);
    const { build, folder } = app();
    await build([...packages]);
    texts.push(folder.read(LOCK));
  }
  expect(texts[0]).toBe(texts[1]);
  expect(texts[0]).toContain(wheel("b 1").sha256);
  expect(texts[0]).not.toContain("/");
});

test("pins outlast new releases, and a lock that fits needs no network", async () => {
  const index = await serveIndex([
    wheel("a 1", ["b", "c; extra == 'x'"], { extras: ["x"] }),
    wheel("b 1"),
    wheel("c 1"),
  ]);
  const { build, check, folder } = app();
  expect(check(["a"])).toEqual(["missing-lock"]);
  expect(index.requests).toEqual([]);
  await build(["a"]);
  index.wheels.push(wheel("a 2"), wheel("b 2"));
  index.requests.length = 0;
  expect(check(["a"])).toEqual([]);
  expect(check(["a>=1"])).toEqual(["outdated-lock"]);
  expect(await build(["a>=1"])).toBe("a 1, b 1");
  expect(index.requests).toEqual([]);
  expect(await build(["a[x]"])).toBe("a 1, b 1, c 1");
  expect(await build(["a", "b>1"])).toBe("a 1, b 2");
  expect(folder.read("generated/app.grants.md")).toContain("`b 2`");

  const before = folder.read(LOCK);
  index.stop();
  expect(await build(["a", "d"])).toMatch(/^6 package-unavailable: cannot fetch .*check the network/);
  expect(folder.read(LOCK)).toBe(before);
  expect(await build(["b"])).toBe("b 2");
  expect(check([])).toContain("orphaned-output");
  await resolveAndBuild(app({ [LOCK]: before }).open([])).then(({ changes }) =>
    expect(changes).toContainEqual(expect.objectContaining({ kind: "orphaned", path: LOCK })),
  );
});

test("a local wheel is locked by its hash, and no read-write mount may cover it or the cache", async () => {
  await serveIndex([wheel("b 1"), wheel("own 9")]);
  const path = "wheels/own-1-py3-none-any.whl";
  const packages = [`../${path}`];
  const { build, check, folder } = app({ [path]: wheel("own 1").bytes });
  expect(await build(packages)).toBe("own 1");
  folder.write({ [path]: wheel("own 1", ["b"]).bytes });
  expect(check(packages)).toEqual(["changed-wheel"]);
  expect(await build(packages)).toBe("b 1, own 1");
  const mount = (from: string) => ({ "/out": { from, access: "read-write" } });
  expect(await build(packages, mount("../wheels"))).toMatch(/mount-exposes-code: .*the wheel/);
  expect(await build(packages, mount(cacheFolder()))).toMatch(/mount-exposes-code: .*the package cache/);
});

test("the command writes a lock and a module that type-checks, and watches a local wheel", async () => {
  await serveIndex([wheel("b 1")]);
  const path = "wheels/own-1-py3-none-any.whl";
  const { open, folder } = app({ [path]: wheel("own 1").bytes });
  open([`../${path}`]);
  const { output } = folder.start(["build", "--watch"]);
  await vi.waitFor(() => expect(output.stdout).toContain("app.packages.lock"), 30_000);
  await vi.waitFor(
    () => {
      folder.write({ [path]: wheel("own 1", ["b"]).bytes });
      expect(folder.read("generated/app.ts")).toContain(wheel("b 1").sha256);
    },
    { timeout: 30_000, interval: 500 },
  );
  expect(folder.tsc()).toMatchObject({ status: 0, stdout: "" });
});

describe("the cache", () => {
  test("fetches a wheel once, and again when its copy is damaged", async () => {
    const tiny = wheel("tiny 1");
    const index = await serveIndex([tiny]);
    writeFileSync(await fetchWheel(tiny), "damaged");
    const path = await fetchWheel(tiny);
    index.stop();
    expect(await fetchWheel(tiny)).toBe(path);
    expect(readFileSync(path)).toEqual(Buffer.from(tiny.bytes));
    await expect(fetchWheel(wheel("tiny 2"))).rejects.toThrow(/is not in the cache .*check the network/);
  });

  test("refuses other bytes, from the index or from a path, and keeps none", async () => {
    const tiny = wheel("tiny 1");
    await serveIndex([wheel("tiny 1", ["more"])]);
    await expect(fetchWheel(tiny)).rejects.toThrow(`where ${tiny.sha256} is expected`);
    await expect(fetchWheel({ ...tiny, path: packageFile("package.json") })).rejects.toThrow("has changed");
    expect(readdirSync(cacheFolder())).toEqual([]);
  });
});

describe("a proxy", () => {
  const tiny = wheel("tiny 1");

  test.each([
    ["HTTP_PROXY", "http://"],
    ["http_proxy", ""],
  ])("in %s carries the index's pages, metadata and wheels", async (variable, scheme) => {
    await serveIndex([tiny]);
    const { host, indexHost, requests } = await serveProxy();
    vi.stubEnv(variable, `${scheme}me:p%40ss@${host}`);
    expect(await app().build(["tiny"])).toBe("tiny 1");
    expect(readFileSync(await fetchWheel(tiny))).toEqual(Buffer.from(tiny.bytes));
    expect(requests).toEqual(
      ["simple/tiny/", `files/${tiny.file}.metadata`, "simple/tiny/", `files/${tiny.file}`].map((path) => ({
        line: `GET http://${indexHost}/${path}`,
        credentials: `Basic ${btoa("me:p@ss")}`,
      })),
    );
  });

  test.each(["HTTPS_PROXY", "https_proxy"])(
    "in %s is asked for a tunnel, and its refusal is told",
    async (variable) => {
      await serveIndex([tiny]);
      const { host, indexHost, requests } = await serveProxy();
      vi.stubEnv(variable, `http://me:secret@${host}`);
      vi.stubEnv("PIP_INDEX_URL", `https://${indexHost}/simple`);
      const message = await app().build(["tiny"]);
      expect(message).toMatch(/package-unavailable: cannot fetch .*403/);
      expect(message).not.toContain("secret");
      expect(requests.map(({ line }) => line)).toEqual([`CONNECT ${indexHost}`]);
    },
  );

  test.each(["NO_PROXY", "no_proxy"])("is passed by for a host in %s", async (variable) => {
    await serveIndex([tiny]);
    const { host, requests } = await serveProxy();
    vi.stubEnv("HTTP_PROXY", `http://${host}`);
    vi.stubEnv(variable, "localhost, 127.0.0.1");
    expect(await app().build(["tiny"])).toBe("tiny 1");
    expect(requests).toEqual([]);
  });
});

test("the target is the interpreter that ships", () => {
  const { info } = JSON.parse(readFileSync(packageFile("node_modules/pyodide/pyodide-lock.json"), "utf8"));
  expect([PYTHON_VERSION, PLATFORM]).toEqual([info.python, `pyemscripten_${info.abi_version}_${info.arch}`]);
  expect(`emscripten_${MARKER_VALUES.get("platform_release")?.replaceAll(".", "_")}`).toBe(info.platform);
});

test.each([
  [">1.0rc1", "1.0", true],
  [">1.0", "1.0.post1", false],
  [">1.0.post1", "1.0.post2", true],
  ["<2", "2.0rc1", false],
  ["<2.0rc2", "2.0rc1", true],
  ["==1.0.*", "1", true],
  ["~=1.4.2", "1.5", false],
  [">=2.7, !=3.0.*", "3.14.2", true],
])("%s allows %s: %s", (range, version, expected) => expect(allows(range, version)).toBe(expected));

test.each([
  ['python_version > "3.9"', true],
  ['"3.15" <= python_version', false],
  ['os_name == "posix" or os_name == "nt" and extra == "x"', true],
  ['(os_name == "posix" or os_name == "nt") and extra == "x"', false],
  ["'wasm' not  in platform_machine", false],
])("the marker %s is %s", (marker, expected) => expect(markerHolds(marker, "")).toBe(expected));
