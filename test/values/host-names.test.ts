import { expect, test } from "vitest";
import { pathFrom } from "../../generator/project.js";
import { withSafeInode } from "../../runtime/sandbox/files/host-stats.js";
import { isSessionFolder } from "../../runtime/sandbox/files/session-name.js";
import { mountDanger } from "../../runtime/sandbox/grants/mount-danger.js";
import { isPlainOnWindows } from "../../runtime/values/host-names.js";

test.each([
  "/..\\..\\secret",
  "/a.txt:stream",
  "/C:/Windows",
  "/notes./a",
  "/notes ",
  "/NUL",
  "/deep/con.txt",
  "/aux .tar.gz",
  "/COM¹",
  "/CONIN$",
  "/a*",
  "/a\udcc5\udcbf",
])("%j is no plain path on Windows", (path) => {
  expect(isPlainOnWindows(path)).toBe(false);
});

test.each(["/", "/a b/.env", "/console.log", "/com10", "/null", "/a.b/語 (2).csv"])(
  "%j is plain on Windows",
  (path) => {
    expect(isPlainOnWindows(path)).toBe(true);
  },
);

test.each([
  "ADK-SESSION-1",
  "adk-ſession-1",
  "adk-seßion-1",
  "adk-seẞion-1",
  "ad\u212a-session-1",
  "a\u200cdk-session-1",
])("%j is hidden, since some file system takes it for a session's folder", (name) => {
  expect(isSessionFolder(name)).toBe(true);
});

test("a folder that is yet to be made is guarded under each of its spellings", () => {
  const guarded = { stores: [], code: [{ label: "the generated folder", path: "/app/généré" }] };
  expect(mountDanger("/app/GÉNÉRÉ".normalize("NFD"), "read-write", guarded)?.kind).toBe("code");
  expect(mountDanger("/app/node_moduleſ", "read-write", guarded)?.kind).toBe("code");
  expect(mountDanger("/app/genere", "read-write", guarded)).toBeUndefined();
});

test("neighbouring files keep inodes of their own where those have 64 bits", () => {
  const inodes = [0x7fff_0000_0000_1000n, 0x7fff_0000_0000_1001n].map(
    (ino) => withSafeInode({ ino: Number(ino) }, () => ({ ino })).ino,
  );
  expect(inodes).toEqual([0x1f_0000_0000_1000, 0x1f_0000_0000_1001]);
});

test.each([
  ["..\\data\\", "data"],
  ["C:\\data\\.\\2026", "C:/data/2026"],
  ["\\\\server\\share\\data", "//server/share/data"],
])("a spec's Windows path %j keeps its meaning", (written, path) => {
  expect(pathFrom("spec/a.agent.yaml", written)).toBe(path);
});
