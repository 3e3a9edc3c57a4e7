import { readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { inlineData, oneShotExecutor, pythonTool } from "adk-gen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { stagingArea } from "../../runtime/sandbox/artifacts/staging-area.js";
import { SESSION } from "../support/agents.js";
import { analyst as anyAnalyst } from "../support/analyst.js";
import { newDatabase, openAt, storedText } from "../support/stores.js";
import { ON_WINDOWS } from "../support/systems.js";
import { either, folderWith, ON_ENGINE, read, SPIN, sandboxWith, sleep } from "./harness.js";

// One test mounts the temporary folder, so it gets one that holds little.
process.env[ON_WINDOWS ? "TEMP" : "TMPDIR"] = folderWith();

const PNG = Buffer.from("89504e470d0a1a0a0000000d4948445200000001000000010806000000", "hex");
const ALL = either(
  "{str(p)[11:]: p.read_text() for p in __import__('pathlib').Path('/artifacts').rglob('*') if p.is_file()}",
  "Object.fromEntries(fs.readdirSync('/artifacts', { recursive: true }).filter((p) => fs.statSync('/artifacts/' + p).isFile()).map((p) => [p, fs.readFileSync('/artifacts/' + p, 'utf8')]))",
);

const analyst: typeof anyAnalyst = (turns, options, store) => anyAnalyst(turns, { ...ON_ENGINE, ...options }, store);
const file = (name: string | undefined, text: string | Buffer, type = "text/csv") =>
  inlineData(type, Buffer.from(text), name);
const write = (name: string, text: string) =>
  either(
    `with open('/artifacts/${name}', 'w') as f: f.write(${text})`,
    `await (await import('fs/promises')).writeFile('/artifacts/${name}', ${text})`,
  );

describe("attachments", () => {
  test("the model gets a note, the event a link, and Python the file", async () => {
    const rows = Array.from({ length: 9 }, (_, n) => `${n},é`);
    const csv = `\ufeffid,name\r\n${rows.join("\r\n")}`;
    const runner = analyst([
      either(
        "open('/artifacts/May sales.csv', encoding='utf-8-sig').read().count('é')",
        "fs.readFileSync('/artifacts/May sales.csv', 'utf8').match(/é/g).length",
      ),
    ]);
    expect(await runner.turn([file("May sales.csv", csv, "application/vnd.ms-excel")])).toMatchObject([{ output: 9 }]);
    const note = `[The attached file "/artifacts/May sales.csv": text/csv, 64 bytes. It has a byte order mark, so open it with the encoding utf-8-sig, or drop its first character. It begins:\nid,name\n${rows.slice(0, 5).join("\n")}\n]`;
    expect(runner.requests[0].contents).toEqual([{ role: "user", parts: [{ text: "Go" }, { text: note }] }]);
    const [asked] = await runner.events();
    expect([asked.content.parts[1].fileData.displayName, asked.actions.artifactDelta]).toEqual([
      "May sales.csv",
      { "May sales.csv": 0 },
    ]);
  });

  test("any name stays a name, and its note gives the path at which Python finds it", async () => {
    const long = `${"長".repeat(200)}.csv`;
    const names = [
      "a.csv",
      "a.csv",
      "a (2).csv",
      "تقرير 一.csv",
      "../x",
      "/etc/y",
      "d/e",
      "d",
      "..",
      "user:z",
      "n\nl",
      long,
    ];
    const runner = analyst([ALL]);
    const parts = [...names, undefined].map((name, index) => file(name, `file ${index}`));
    const [{ output }] = await runner.turn(parts);
    const paths = runner.requests[0].contents[0].parts
      .slice(1)
      .map(({ text }) => JSON.parse(/"(.*?)":/.exec(text)[0].slice(0, -1)).slice("/artifacts/".length));
    expect(output).toEqual(Object.fromEntries(paths.map((path, index) => [path, `file ${index}`])));
    expect(paths.toSpliced(11, 1)).toEqual([
      ...["a.csv", "a (3).csv", "a (2).csv", "تقرير 一.csv", "..%2Fx", "%2Fetc%2Fy", "d%2Fe", "d"],
      ...[ON_WINDOWS ? "%2E%2E" : "%2E.", "user%3Az", "n%0Al", "attachment.csv"],
    ]);
    expect(await runner.names()).toEqual(expect.arrayContaining(["../x", "/etc/y", "d/e", long]));
    expect(await runner.names({ ...SESSION, sessionId: "other" })).toEqual([]);
  });

  test("a name opens as it is typed, however its accents were spelt", async () => {
    const name = "Bücher.csv".normalize("NFD");
    const runner = analyst([write("Bücher.csv", "'new'")]);
    expect(await runner.turn([file(name, "old")])).toMatchObject([{ files: [{ name, version: 1 }] }]);
  });

  test.each([
    ["a.jsonl", "", Buffer.from('{"a":1}\n'), ' It holds:\n{"a":1}\n]'],
    [
      "a.csv",
      "text/csv",
      Buffer.from("\ufeffa,b", "utf16le"),
      " It is in UTF-16 with a byte order mark, so open it with the encoding utf-16. It holds:\na,b\n]",
    ],
    [
      "a.txt",
      "",
      Buffer.from("\ufeffé", "utf16le").swap16(),
      " It is in UTF-16 with a byte order mark, so open it with the encoding utf-16. It holds:\né\n]",
    ],
    [
      "utf-32.csv",
      "text/csv",
      Buffer.from("fffe000061000000", "hex"),
      " It is not in UTF-8, and begins with the bytes fffe000061000000.]",
    ],
    [
      "a.csv",
      "text/csv",
      Buffer.from("José,1", "latin1"),
      " It is not in UTF-8, and begins with the bytes 4a6f73e92c31.]",
    ],
    ["a.bin", "", Buffer.from([1, 0, 2]), "]"],
  ])("the note on %s (%s) shows text only where it is sound: %#", async (name, type, bytes, end) => {
    const runner = analyst(["1"]);
    await runner.turn([file(name, bytes, type)]);
    expect(runner.requests[0].contents[0].parts[1].text.replace(/^.*? bytes\./, "")).toBe(end);
  });

  test("a later attachment of the same name is a new version, and a nameless one is a new file", async () => {
    const runner = analyst([ALL, ALL]);
    await runner.turn([file("a.csv", "old"), file(undefined, "one")]);
    expect(await runner.turn([file("a.csv", "new"), file(undefined, "two")])).toMatchObject([
      { output: { "a.csv": "new", "attachment.csv": "one", "attachment (2).csv": "two" } },
    ]);
    expect(await runner.text("a.csv", 0)).toBe("old");
  });

  test("50 MB cost the model fewer than 500 bytes, and are stored once", async () => {
    const address = await newDatabase("sqlite");
    const store = await openAt(address);
    const runner = analyst(
      [either("__import__('os').path.getsize('/artifacts/big.csv')", "fs.statSync('/artifacts/big.csv').size")],
      {},
      store,
    );
    expect(await runner.turn([file("big.csv", "1234,5678".repeat(5_555_556))])).toMatchObject([{ output: 50_000_004 }]);
    expect(Buffer.byteLength(runner.requests[0].contents[0].parts[1].text)).toBeLessThan(500);
    await store.close();
    expect(storedText(address).length / ((50e6 * 4) / 3)).toBeCloseTo(1, 1);
  });

  test("images and PDFs are also shown, in later turns too, and no event holds their bytes", async () => {
    const runner = analyst([
      either(
        `open('/artifacts/c.png', 'wb').write(bytes.fromhex('${PNG.toString("hex")}'))`,
        `fs.writeFileSync('/artifacts/c.png', '${PNG.toString("hex")}', 'hex')`,
      ),
      "1",
    ]);
    await runner.turn([file("p.png", PNG, "image/png"), file("d.pdf", "%PDF-1", ""), file("z.zip", "PK", "")]);
    await runner.turn();
    const shown = runner.requests.at(-1).contents.flatMap(({ parts }) => parts.filter((part) => part.inlineData));
    const png = inlineData("image/png", PNG);
    expect(shown).toEqual([png, inlineData("application/pdf", Buffer.from("%PDF-1")), png]);
    expect(JSON.stringify(await runner.events())).not.toContain("inlineData");
  });

  test("an app with no such sandbox gives its model the attachment itself", async () => {
    const runner = analyst(["1"], { artifacts: undefined });
    await runner.turn([file("a.csv", "x")]);
    expect([runner.requests[0].contents[0].parts[1], await runner.names()]).toEqual([file("a.csv", "x"), []]);
  });

  test("a message that is refused saves nothing", async () => {
    const runner = analyst(["1"]);
    const message = { role: "user", parts: [file("a.csv", "x")] };
    await expect(runner.say(message, { state: { key: () => {} } })).rejects.toThrow("invalid value");
    expect(await runner.names()).toEqual([]);
  });
});

describe.each(["one-shot", "repl"] as const)("/artifacts in %s mode", (mode) => {
  test("each file that a call creates or changes is a new version, through an exception too", async () => {
    const create = `${either("import os\nos.mkdir('/artifacts/out')", "fs.mkdirSync('/artifacts/out')")}\n${write("out/b.json", "'{}'")}\n${write("../artifacts/a.csv", "'new'")}`;
    const runner = analyst(
      [
        create,
        `${write("out/b.json", "'[]'")}\nmissing`,
        either("os = __import__('os')\nos.remove('/artifacts/a.csv')", "fs.rmSync('/artifacts/a.csv')"),
        ALL,
      ],
      { mode },
    );
    const [first] = await runner.turn([file("a.csv", "old"), file("same.csv", "same")]);
    expect(first.files).toEqual([
      { name: "a.csv", mimeType: "text/csv", bytes: 3, version: 1 },
      { name: "out/b.json", mimeType: "application/json", bytes: 2, version: 0 },
    ]);
    expect((await runner.events()).at(-2).actions.artifactDelta).toEqual({ "a.csv": 1, "out/b.json": 0 });
    expect(await runner.turn()).toMatchObject([{ status: "failed", files: [{ name: "out/b.json", version: 1 }] }]);
    expect(await runner.turn()).toMatchObject([{ status: "success", files: [] }]);
    expect((await runner.turn())[0].output).toEqual({ "a.csv": "new", "same.csv": "same", "out/b.json": "[]" });
  });

  test("a call that is stopped saves nothing, and its changes are undone", async () => {
    const spin = `${write("a.csv", "'half'")}\n${write("b.csv", "'half'")}\n${SPIN}`;
    const runner = analyst([spin, ALL], { mode, limits: { timeoutMs: 1500 } });
    const [stopped] = await runner.turn([file("a.csv", "whole")]);
    expect(stopped).toMatchObject({ status: "timeout", files: [] });
    expect(stopped.stderr).toContain("What it wrote to /artifacts was not saved.");
    expect([(await runner.turn())[0].output, await runner.names()]).toEqual([{ "a.csv": "whole" }, ["a.csv"]]);
  });

  test("a file that is left open is saved whole", async () => {
    const runner = analyst(
      [
        either(
          "import csv\nw = csv.writer(open('/artifacts/o.csv', 'w'))\nw.writerows([[1], [2]])",
          "fs.writeSync(fs.openSync('/artifacts/o.csv', 'w'), '1\\r\\n2\\r\\n')",
        ),
      ],
      {
        mode,
      },
    );
    await runner.turn();
    expect(await runner.text("o.csv")).toBe("1\r\n2\r\n");
  });

  test("an artifact that was replaced or deleted from outside is seen as it now is", async () => {
    const runner = analyst([ALL, ALL], { mode }, await openAt(await newDatabase("sqlite")));
    await runner.turn([file("a.csv", "old"), file("b.csv", "gone")]);
    const { artifacts } = runner.store;
    for (const name of ["a.csv", "b.csv"]) await artifacts.delete(runner.key, name);
    for (const name of ["a.csv", "user:shared"]) await artifacts.save(runner.key, name, { text: "new" });
    expect((await runner.turn())[0].output).toEqual({ "a.csv": "new" });
  });
});

describe("/artifacts", () => {
  test("sessions never see each other's files, whatever the names and mounts", async () => {
    const search = either(
      `__import__('os').path.exists('/host/${basename(stagingArea())}')`,
      `fs.existsSync('/host/${basename(stagingArea())}')`,
    );
    const mine = ON_WINDOWS ? "user%3Amine" : "user:mine";
    const runner = analyst([[write(mine, "'x'"), search, ALL]], { mounts: { "/host": { from: tmpdir() } } });
    await runner.turn([file("secret.csv", "x")]);
    const other = await runner.turn([], { ...SESSION, sessionId: "other" });
    expect(other.map(({ output }) => output)).toEqual([null, false, {}]);
    expect(await runner.names()).toEqual(["secret.csv", "user%3Amine"]);
  });

  test("calls that overlap save only their own files", async () => {
    const stopped = `${write("b.txt", "'b'")}\n${SPIN}`;
    const runner = analyst([[`${write("a.txt", "'a'")}\n${sleep(0.5)}`, stopped]], {
      limits: { timeoutMs: 2000 },
    });
    expect(await runner.turn()).toMatchObject([{ files: [{ name: "a.txt" }] }, { files: [] }]);
    expect(await runner.names()).toEqual(["a.txt"]);
  });

  test("a file that a REPL holds open is still its artifact after a rollback", async () => {
    const turns = [
      either(
        "f = open('/artifacts/log', 'w')\nf.write('a')",
        "const f = await fs.promises.open('/artifacts/log', 'w')\nf.write('a')",
      ),
      either("f.write('lost'); f.flush()\nwhile True: pass", "await f.write('lost')\nfor (;;);"),
      "f.write('b')",
    ];
    const runner = analyst(turns, { mode: "repl", limits: { timeoutMs: 1500 } });
    for (const _ of turns) await runner.turn();
    expect([await runner.text("log", 0), await runner.text("log", 1)]).toEqual(["a", "ab"]);
  });

  test("after a restart, an open file goes on or its loss is told", async () => {
    const store = await openAt(await newDatabase("sqlite"));
    await analyst(
      [
        either(
          "f = open('/artifacts/log', 'w')\nf.write('a')",
          "const f = await fs.promises.open('/artifacts/log', 'w')\nf.write('a')",
        ),
      ],
      { mode: "repl" },
      store,
    ).turn();
    const restarted = analyst(["f.write('b')"], { mode: "repl" }, store);
    const [{ stderr }] = await restarted.turn();
    expect([stderr, await restarted.text("log")]).toEqual(
      ON_ENGINE.engine === "native" ? [expect.stringContaining("made again: f."), "a"] : ["", "ab"],
    );
  });

  test("a read-only folder takes no change", async () => {
    const runner = analyst([write("a.csv", "'new'")], { artifacts: "read-only" });
    const [{ stderr, files }] = await runner.turn([file("a.csv", "old")]);
    expect([/read-only file system/i.test(stderr), files, await runner.text("a.csv")]).toEqual([
      true,
      undefined,
      "old",
    ]);
  });

  test.each([
    ["a write past it", write("a.csv", either("'y' * 2**18", "'y'.repeat(2 ** 18)"))],
    [
      "a caught error",
      either(
        "try:\n  with open('/artifacts/a.csv', 'w') as f: f.writelines(['y'] * 2**18)\nexcept OSError: pass",
        "try { fs.writeFileSync('/artifacts/a.csv', 'y'.repeat(2 ** 18)) } catch {}",
      ),
    ],
    [
      "a change to a larger file",
      either(
        "open('/artifacts/big.csv', 'r+').write('y')",
        "fs.writeFileSync('/artifacts/big.csv', 'y', { flag: 'r+' })",
      ),
    ],
  ])("nothing is saved after %s, so limits.disk never leaves a file cut short", async (_, code) => {
    const runner = analyst([code], { limits: { diskBytes: 2 ** 16 } });
    const [result] = await runner.turn([file("a.csv", "whole"), file("big.csv", "x".repeat(2 ** 17))]);
    expect(result).toMatchObject({ status: "failed", files: [], stderr: expect.stringContaining("64 KiB") });
    expect((await runner.store.artifacts.latest(runner.key)).map(({ version }) => version)).toEqual([0, 0]);
  });

  test("a call may save 1,000 files", async () => {
    const runner = analyst([
      either(
        "for n in range(1001): open(f'/artifacts/{n}', 'w').close()",
        "for (let n = 0; n < 1001; n++) fs.writeFileSync('/artifacts/' + n, '')",
      ),
      ALL,
    ]);
    expect((await runner.turn())[0].stderr).toContain("a call may save 1000 files");
    expect([(await runner.turn())[0].output, await runner.names()]).toEqual([{}, []]);
  });

  test("a store that fails leaves a result that lists what was saved", async () => {
    const runner = analyst([`${write("a.txt", "'a'")}\n${write("b.txt", "'b'")}`]);
    const { save } = runner.store.artifacts;
    vi.spyOn(process, "emitWarning").mockImplementationOnce(() => {});
    runner.store.artifacts.save = (key, name, part) =>
      name === "b.txt" ? Promise.reject(new Error("full")) : save(key, name, part);
    expect(await runner.turn()).toMatchObject([{ status: "failed", files: [{ name: "a.txt" }] }]);
  });

  test("the host's copies go with the session", async () => {
    const before = readdirSync(stagingArea());
    const runner = analyst([ALL]);
    await runner.turn([file("a.csv", "x")]);
    expect(readdirSync(stagingArea())).toHaveLength(before.length + 1);
    await runner.sessions.delete(SESSION);
    expect(readdirSync(stagingArea())).toEqual(before);
  });

  test("the host's copies go after ten idle minutes, since another process may have deleted the session", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const before = readdirSync(stagingArea());
    const runner = analyst([ALL, ALL]);
    await runner.turn([file("a.csv", "x")]);
    const [folder] = readdirSync(stagingArea()).filter((name) => !before.includes(name));
    const copy = () => readFileSync(join(stagingArea(), folder, "a.csv"), "utf8");
    expect(copy()).toBe("x");
    vi.advanceTimersByTime(10 * 60_000);
    await vi.waitFor(() => expect(copy()).toBe(""));
    expect(await runner.turn()).toMatchObject([{ output: { "a.csv": "x" } }]);
  });

  test("a mount cannot take its place, and an executor has none", async () => {
    const mounts = { "/artifacts/in": { from: folderWith({ f: "x" }) } };
    expect(() => pythonTool({ name: "p", artifacts: "read-only", mounts })).toThrow(
      "/artifacts and /artifacts/in overlap",
    );
    expect(await sandboxWith({ mounts }).value(read("/artifacts/in/f"))).toBe("x");
    expect(() => oneShotExecutor({ artifacts: "read-only" })).toThrow("an executor has no artifacts");
  });
});
