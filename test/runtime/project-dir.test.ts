import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { AppDeclaration } from "../../runtime/app/declaration.js";
import { projectOfModule } from "../../runtime/app/project-dir.js";
import { sandboxGrants } from "../../runtime/app/sandbox-grants.js";
import { Folder, scratchDir } from "../support/scratch.js";

const app: AppDeclaration = {
  name: "app",
  root: "main",
  folders: { spec: "spec", generated: "generated" },
  packageName: "agents",
  agents: {},
};

function folderOf(files: Record<string, string>) {
  const folder = new Folder(scratchDir());
  folder.write(files);
  return folder;
}

describe("the folder that a bundle's paths start from", () => {
  test.each([
    ["its package, by name", { "p/package.json": '\ufeff{"name":"agents"}', "p/out/adk-gen-files/a": "" }, "p"],
    ["its package, renamed", { "p/package.json": '{"name":"new"}', "p/generated/app.ts": "" }, "p"],
    ["a package with no name", { "p/package.json": "{}" }, "p"],
    ["its own, under another package", { "p/package.json": '{"name":"other"}', "p/out/adk-gen-files/a": "" }, "p/out"],
    ["its own, under no package", {}, "p/out"],
    ["the one with the carried files, under no package", { "p/adk-gen-files/a": "" }, "p"],
    [
      "its package, above a tool's output",
      { "p/package.json": "{}", "p/out/package.json": '{"type":"commonjs"}' },
      "p",
    ],
    ["its own, under a stray manifest", { "package.json": "{}", "p/adk-gen-files/a": "" }, "p"],
  ])("is %s", (_, files, expected) => {
    const folder = folderOf(files);
    expect(projectOfModule(folder.path("p/out/main.mjs"), app)).toBe(folder.path(expected));
  });

  test("is never another package of the workspace", () => {
    const folder = folderOf({ "api/package.json": '{"name":"api"}', "api/generated/other.ts": "" });
    expect(() => projectOfModule(folder.path("api/out/main.mjs"), app)).toThrow(
      /start from the package "agents", but its code runs in "api".*pass the factory a projectDir/,
    );
  });
});

test("a spec's local wheel that was not shipped fails as the sandbox is made", () => {
  const file = "a-1-py3-none-any.whl";
  const packages = [{ name: "a", version: "1", file, sha256: "0".repeat(64), path: `wheels/${file}` }];
  expect(() => sandboxGrants("python", { mode: "repl", packages }, app, scratchDir(), {})).toThrow(
    /the wheel .*a-1-py3-none-any.whl of "python" does not exist/,
  );
});

function stubEnv(name: string, value: string) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test("a cache folder beneath a file fails as the sandbox is made, and names the file and the variable", () => {
  const folder = folderOf({ file: "" });
  stubEnv("ADK_GEN_CACHE_DIR", folder.path("file/deep/cache"));
  expect(() => sandboxGrants("python", { mode: "repl" }, app, folder.dir, {})).toThrow(
    `cannot be used: ${folder.path("file")} is a file; set ADK_GEN_CACHE_DIR to another folder`,
  );
});

test("in the standalone output of Next.js, a read-only mount that may be partial needs the line or a folder", () => {
  const folder = folderOf({ "server.js": "", "generated/app.ts": "", "data/site.json": "{}" });
  stubEnv("__NEXT_PRIVATE_STANDALONE_CONFIG", "{}");
  const sandbox = { mode: "repl", mounts: { "/data": { from: "data" } } } as const;
  const grants = (options: object) => sandboxGrants("python", sandbox, app, folder.dir, options);
  expect(() => grants({})).toThrow(/needs the whole of "data".*adk-gen bundle --beside/);
  expect(() => grants({ projectDir: folder.dir })).toThrow('needs the whole of "data"');
  expect(grants({ mounts: { "/data": "data" } }).mounts).toEqual({ "/data": { from: folder.path("data") } });
});
