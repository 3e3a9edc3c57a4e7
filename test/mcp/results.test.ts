import { expect, test } from "vitest";
import { failureOf, resultOf } from "../../runtime/tools/mcp/result.js";
import { child, opened } from "./toolsets.js";

const text = (...texts: string[]) => texts.map((text) => ({ type: "text", text }));
const IMAGE = { type: "image", mimeType: "image/png", data: "iVBO" };
const line = (result: string) => `{"jsonrpc":"2.0","id":ID,"result":${result}}`;

test.each([
  ["text that differs", text("on shelf four"), { hits: 1 }, { hits: 1, text: "on shelf four" }],
  ["a key that is taken", text("note"), { text: "a" }, { structuredContent: { text: "a" }, text: "note" }],
  ["a list beside text", text("two"), [1, 2], { structuredContent: [1, 2], text: "two" }],
  ["the same JSON", text('{ "b": 2,\n"a": 1 }'), { a: 1, b: 2 }, { a: 1, b: 2 }],
  ["a copy and a remark", text('{"a":1}', "stale"), { a: 1 }, { a: 1, text: "stale" }],
  ["wrapped text", text("hello"), { content: "hello" }, { content: "hello" }],
  ["a wrapped number", text("5"), { result: 5 }, { result: 5 }],
  ["a block for each item", text("a", '{"b":1}'), { result: ["a", { b: 1 }] }, { result: ["a", { b: 1 }] }],
  ["wrapped blocks", [IMAGE], { content: [IMAGE] }, "[attached: image/png]"],
  ["an image beside data", [IMAGE], { a: 1 }, { a: 1, text: "[attached: image/png]" }],
  ["false alone", [], false, false],
  ["null beside text", text("hello"), null, "hello"],
])("a result with %s loses nothing and repeats nothing", (_, content, structuredContent, expected) => {
  expect(resultOf({ content, structuredContent }, () => {})).toEqual(expected);
});

test.each([
  [{ type: "resource", resource: { uri: "n://a", text: "A" } }, "[resource: n://a]\nA"],
  [
    { type: "resource", resource: { uri: "n://b", mimeType: "text/csv", blob: "YSxi" } },
    "[resource: n://b text/csv]\na,b",
  ],
  [{ type: "resource", resource: { uri: "n://c", blob: "AAAA" } }, "[not shown: n://c]"],
  [{ type: "resource_link", name: "d", uri: "n://d", size: 9, description: "Sales" }, "[link: d n://d 9 bytes: Sales]"],
  [{ type: "audio", mimeType: "audio/wav", data: "AAAA" }, "[not shown: audio/wav]"],
  [{ type: "table", rows: [1] }, '{"type":"table","rows":[1]}'],
])("the block %j is shown or named, beside structured content too", (block, shown) => {
  expect(resultOf({ content: [block], structuredContent: { a: 1 } }, () => {})).toEqual({ a: 1, text: shown });
});

test("an image that cannot be attached does not fail a call that has run", () => {
  const refuse = () => {
    throw new Error("no model");
  };
  expect(resultOf({ content: [...text("paid"), IMAGE] }, refuse)).toBe("paid\n[not shown: image/png]");
});

test("an error keeps its text and its data, and claims no attachment", () => {
  const content = [...text("too fast"), IMAGE];
  expect(failureOf({ content, structuredContent: { retry: 3 } })).toBe('too fast\n[not shown: image/png]\n{"retry":3}');
  expect(failureOf({ content: text('{"retry":3}'), structuredContent: { retry: 3 } })).toBe('{"retry":3}');
});

test("a child's large integers stay exact, and its structured content need not be an object", async () => {
  const { say } = await opened(child("plain-server.mjs")).list();
  const result =
    '{"content":[{"type":"text","text":"[9007199254740993, 7]"}],"structuredContent":[9007199254740993,7]}';
  expect(await say({ line: line(result) })).toEqual(["9007199254740993", 7]);
});

test("a child's log line is not taken for a reply, and the first protocol's result is read", async () => {
  const { say } = await opened(child("plain-server.mjs")).list();
  expect(await say({ line: `{"id":ID,"error":"only a log"}\n${line('{"toolResult":7}')}` })).toBe(7);
});

test("a child's reply may pass 10 MiB", async () => {
  const { say } = await opened(child("plain-server.mjs")).list();
  const pad = 11 * 2 ** 20;
  expect((await say({ line: line('{"content":[{"type":"text","text":"PAD"}]}'), pad })).length).toBe(pad);
});

test.each([
  ["is no result", line("null"), 0, "malformed"],
  ["is no JSON", line('{"structuredContent":{"a":NaN}}'), 0, "malformed"],
  ["is too large, after its id", line('{"a":"PAD"}'), 2 ** 26, "larger than 64 MiB"],
  [
    "is too large, before its id",
    '{"result":{"id":1,"a":"PAD"},"jsonrpc":"2.0","id":ID}',
    2 ** 26,
    "larger than 64 MiB",
  ],
])("a child's reply that %s fails its call, and not one that waits", async (_, line, pad, reason) => {
  const { say, hold } = await opened(child("plain-server.mjs")).list();
  const waiting = hold();
  await expect(say({ line, pad, release: true })).rejects.toThrow(RegExp(`may or may not have run.*${reason}`));
  expect(await waiting).toBe("held");
});
