import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { serveIndex, serveProxy } from "../support/package-index.js";
import { Folder, scratchDir } from "../support/scratch.js";
import { compiled, fullWheel, LOCK, native, nativeApp } from "./packages-project.js";

const ALL = [10, 11, 12, 13, 14, 15];

describe("locking a native sandbox", () => {
  test("gives each machine the newest release that it has a wheel of, with only those hashes, from any index", async () => {
    const [old, recent] = [compiled("fast 1.0", ALL), compiled("fast 2.0", [12, 13, 14, 15], ["x86_64"])];
    const foreign = ["cp312-cp312-win_amd64", "cp312-cp312-musllinux_1_2_x86_64", "cp313-cp313t-manylinux_2_17_x86_64"];
    const needs = ["fast", 'win; sys_platform == "win32"', 'back; python_version < "3.11"', 'plus; extra == "all"'];
    const wheels = [
      ...old,
      ...recent,
      ...foreign.map((tag) => fullWheel("fast 2.0", [], { tag })),
      fullWheel("top 1.0", needs, { extras: ["all"] }),
      ...["back 1.0", "plus 1.0", "arm 1.0"].map((label) => fullWheel(label)),
    ];
    const locks = new Set();
    for (const form of ["json", "bare"] as const) {
      await serveIndex(wheels, form);
      const app = nativeApp();
      expect(await app.build(["Top[all]", 'arm; platform_machine=="aarch64"'])).toEqual([]);
      expect(app.pins()).toEqual([
        "arm 1.0; platform_machine == 'aarch64'",
        "back 1.0; python_version == '3.10'",
        "fast 1.0; python_version < '3.12' and platform_machine == 'x86_64' or platform_machine == 'aarch64'",
        "fast 2.0; python_version >= '3.12' and platform_machine == 'x86_64'",
        "plus 1.0",
        "top 1.0",
      ]);
      const used = old.filter(({ file }) => /cp31[01]|aarch64/.test(file));
      expect(app.releases()[2].hashes).toEqual(used.map(({ sha256 }) => sha256).sort());
      expect(app.releases()[3].hashes).toEqual(recent.map(({ sha256 }) => sha256).sort());
      locks.add(app.folder.read(LOCK));
      expect(app.folder.read(LOCK) + app.folder.read("generated/app.ts")).not.toMatch(/127\.0\.0\.1|http/);
      if (form === "json") expect(app.folder.tsc()).toMatchObject({ status: 0, stdout: "" });
    }
    expect(locks.size).toBe(1);
  });

  test("warns at each entry that rules some machines out, and locks for the rest", async () => {
    await serveIndex([
      fullWheel("any 1.0"),
      fullWheel("modern 1.0", [], { python: ">=3.12" }),
      ...compiled("intel 1.0", ALL, ["x86_64"]),
    ]);
    const app = nativeApp();
    expect(await app.build(["modern", "any"])).toEqual([
      expect.stringMatching(/^- modern \| partial-lock: .* Python 3.10, 3.11 on x86_64 and aarch64: .*Python>=3.12/),
    ]);
    expect(app.pins()).toEqual(["any 1.0", "modern 1.0"]);
    expect(app.check(["modern", "any"])).toEqual([]);
    expect(await app.build(["any", "intel"])).toEqual([
      expect.stringMatching(/^- intel \| partial-lock: .*5 on aarch64/),
    ]);
  });

  test.each([
    [["nope", "leaf"], /^- nope \| unresolvable-package: no set of wheels fits Linux: .*nope was not found/],
    [["top", "other"], /^- top \| unresolvable-package: .*leaf>=9/],
    [["windows", "leaf"], /^- windows \| unresolvable-package: .*no wheels with a matching platform/],
    [["leaf", "nope; python_version < '3.11'"], /^- nope.* \| unresolvable-package: .*fits Python 3.10 on/],
    [["leaf[al]", "other"], /^- leaf\[al\] \| unresolvable-package: leaf has no extra "al"/],
  ])("refuses %j at the entry, and writes nothing", async (packages, expected) => {
    await serveIndex([
      ...["leaf 1.0", "other 1.0"].map((label) => fullWheel(label)),
      fullWheel("top 1.0", ["leaf>=9"]),
      fullWheel("windows 1.0", [], { tag: "py3-none-win_amd64" }),
    ]);
    const app = nativeApp();
    expect(await app.build(packages)).toEqual([expect.stringMatching(expected)]);
    expect([app.folder.has(LOCK), app.folder.has("generated")]).toEqual([false, false]);
  });

  test("keeps earlier pins, and refuses a pinned wheel that the index has replaced", async () => {
    const { wheels } = await serveIndex([fullWheel("a 1.0"), fullWheel("b 1.0")]);
    const app = nativeApp();
    await app.build(["a"]);
    wheels.push(fullWheel("a 2.0"), fullWheel("b 2.0"));
    await app.build(["a", "b"]);
    expect(app.pins()).toEqual(["a 1.0", "b 2.0"]);
    wheels[0] = fullWheel("a 1.0", [], { files: { "more.py": "" } });
    expect(await app.build(["b", "a>=1"])).toEqual([
      expect.stringMatching(/^- a>=1 .* no longer has the wheel of a 1.0/),
    ]);
    await app.build(["a>1", "b"]);
    expect(app.pins()).toEqual(["a 2.0", "b 2.0"]);
  });

  test("locks local wheels, from any folder and for each platform, and sees them change", async () => {
    await serveIndex([fullWheel("leaf 1.0"), fullWheel("own 9.0")]);
    const own = fullWheel("own 1.0", ['leaf; extra == "all"'], { extras: ["all"] });
    const pair = ["x86_64", "aarch64"].map((machine) => fullWheel("c 1.0", [], { tag: `cp310-abi3-linux_${machine}` }));
    const folder = "my wheels #1; $HOME --hash";
    const app = nativeApp(Object.fromEntries([own, ...pair].map(({ file, bytes }) => [`${folder}/${file}`, bytes])));
    const packages = [`../${folder}/${own.file}[all]`, ...pair.map(({ file }) => `../${folder}/${file}`)];
    expect(await app.build(packages)).toEqual([]);
    expect(app.pins()).toEqual([
      "c 1.0; platform_machine == 'aarch64'",
      "c 1.0; platform_machine == 'x86_64'",
      "leaf 1.0",
      "own 1.0",
    ]);
    expect(app.releases()[3]).toMatchObject({ hashes: [own.sha256], path: `${folder}/${own.file}` });
    const changed = fullWheel("own 1.0", [], { extras: ["all"] });
    app.folder.write({ [`${folder}/${own.file}`]: changed.bytes });
    expect(app.check(packages)).toEqual(["changed-wheel"]);
    expect(await app.build(packages)).toEqual([]);
    expect(app.releases().slice(2)).toMatchObject([{ hashes: [changed.sha256] }]);
  });

  test("refuses a dependency on a URL", async () => {
    const leaf = fullWheel("leaf 1.0");
    await serveIndex([leaf]);
    const own = fullWheel("own 1.0", [`leaf @ ${new URL(`/files/${leaf.file}`, process.env.PIP_INDEX_URL)}`]);
    expect(await nativeApp({ [own.file]: own.bytes }).build([`../${own.file}`])).toEqual([
      expect.stringMatching(/unresolvable-package: .*requires leaf by its URL/),
    ]);
  });

  test("needs uv only for a native sandbox whose entries or engine have changed", async () => {
    await serveIndex([fullWheel("a 1.0"), fullWheel("b 1.0")]);
    const app = nativeApp();
    expect(await app.build({ python: native(["a"]), other: { packages: ["a"] } })).toEqual([]);
    vi.stubEnv("PATH", scratchDir());
    expect(await app.build({ python: native(["a"]), other: { packages: ["b"] } })).toEqual([]);
    expect(app.pins()).toEqual(["a 1.0"]);
    expect(await app.build({ python: native(["a"]), other: native(["b"]) })).toEqual([
      expect.stringMatching(/^- b \| package-unavailable: .* need uv, .*"pipx install uv"/),
    ]);
  });
});

describe("the route to the index", () => {
  test("is changed by no configuration of uv's", async () => {
    await serveIndex([fullWheel("a 1.0"), fullWheel("a 2.0")]);
    const config = new Folder(scratchDir());
    config.write({ "uv/uv.toml": 'resolution = "lowest"', "uv.toml": 'resolution = "lowest"', "old.txt": "a<2" });
    vi.stubEnv("XDG_CONFIG_HOME", config.dir);
    vi.stubEnv("TMPDIR", config.dir);
    vi.stubEnv("UV_CONFIG_FILE", config.path("uv.toml"));
    vi.stubEnv("UV_CONSTRAINT", config.path("old.txt"));
    vi.stubEnv("UV_OFFLINE", "1");
    const app = nativeApp();
    expect(await app.build(["a"])).toEqual([]);
    expect(app.pins()).toEqual(["a 2.0"]);
  });

  test("goes through the proxy, unless NO_PROXY names the host", async () => {
    const index = await serveIndex([fullWheel("a 1.0")]);
    const proxy = await serveProxy();
    vi.stubEnv("http_proxy", `me:secret@${proxy.host}`);
    expect(await nativeApp().build(["a"])).toEqual([]);
    expect(proxy.requests).toHaveLength(index.requests.length);
    expect(new Set(proxy.requests.map(({ credentials }) => credentials))).toEqual(
      new Set([`Basic ${btoa("me:secret")}`]),
    );
    proxy.requests.length = 0;
    vi.stubEnv("NO_PROXY", "127.0.0.1");
    expect(await nativeApp().build(["a"])).toEqual([]);
    expect(proxy.requests).toEqual([]);
  });

  test.each([401, 403, 500])("gives the answer %i as the cause, without the password", async (status) => {
    await serveIndex([]);
    const sent = new Set();
    const server = createServer(({ headers }, response) => {
      sent.add(headers.authorization);
      response.writeHead(status).end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    vi.stubEnv("PIP_INDEX_URL", `http://me:secret@127.0.0.1:${(server.address() as AddressInfo).port}/simple`);
    vi.stubEnv("UV_HTTP_RETRIES", "0");
    const [diagnostic, ...others] = await nativeApp().build(["a"]);
    expect(diagnostic).toMatch(new RegExp(`^- a \\| package-unavailable: .*\\b${status} `));
    expect(diagnostic).not.toMatch(/secret|me:/);
    expect(others).toEqual([]);
    expect(sent).toContain(`Basic ${btoa("me:secret")}`);
  });
});
