import { once } from "node:events";
import { request } from "node:http";
import { pythonTool } from "adk-gen";
import { expect, onTestFinished, test, vi } from "vitest";
import { calls, gate, scripted, tool } from "../support/agents.js";
import { AS_USER, framesOf, runOf, S, SESSIONS, served } from "../support/served.js";
import { A, ADDRESS, analyst, blob, DONE, formOf } from "./uploads.js";

const SMALL = { bodyBytes: 1000, uploadBytes: 10_000 };

test("a file's name passes in and out, and its link holds only ADK's fields and survives an import", async () => {
  const { post, get, runner } = await served(analyst());
  await post("/run", runOf([{ inline_data: { mime_type: "text/csv", data: "YSxi", display_name: "売上.csv" } }]));
  const { events } = (await get(S)).body;
  expect(events[0].content.parts).toEqual([
    { fileData: { mimeType: "text/csv", fileUri: expect.stringMatching(/^artifact:/), displayName: "売上.csv" } },
  ]);
  await post(SESSIONS, { sessionId: "copy", events });
  const [original, copy] = await Promise.all(
    ["s", "copy"].map((sessionId) => runner.sessions.get({ userId: "u", sessionId })),
  );
  expect(copy.events[0].content).toEqual(original.events[0].content);
  expect(copy.events[0].content.parts[0].fileData.note).toContain("/artifacts/売上.csv");
});

test("an attachment that stays in its message keeps its name, through an import too", async () => {
  const { post, get } = await served(scripted("a", [DONE]));
  const part = { inlineData: { mimeType: "text/csv", data: "YSxi", displayName: "a b.csv" } };
  await post("/run", runOf([part]));
  const { events } = (await get(S)).body;
  expect((await post(SESSIONS, { events })).body.events[0].content.parts).toEqual([part]);
});

test("raw gives a version's bytes with their type and name, and a range of them", async () => {
  const { post, get } = await served(analyst());
  const filename = "out/売上 'x'.csv";
  for (const artifact of [{ text: "één" }, blob("0123456789", "text/csv")]) await post(A, { filename, artifact });
  const path = `${A}/${encodeURIComponent(filename)}`;
  expect(await get(`${path}?raw=true`)).toMatchObject({
    body: "0123456789",
    headers: {
      "content-type": "text/csv",
      "content-length": "10",
      "content-disposition": `attachment; filename="__ _x_.csv"; filename*=UTF-8''%E5%A3%B2%E4%B8%8A%20%27x%27.csv`,
    },
  });
  for (const first of [`${path}?raw=true&version=0`, `${path}/versions/0?raw=true`])
    expect(await get(first)).toMatchObject({ body: "één", headers: { "content-type": "text/plain; charset=utf-8" } });
  const ranges = ["2-4", "8-", "-3", "8-99", "0-1,4-5", "10-"].map((range) =>
    get(`${path}?raw=true`, { range: `bytes=${range}` }),
  );
  expect((await Promise.all(ranges)).map(({ status, body }) => (status < 400 ? `${status} ${body}` : status))).toEqual([
    "206 234",
    "206 89",
    "206 789",
    "206 89",
    "200 0123456789",
    416,
  ]);

  await post(A, { filename: "far", artifact: { fileData: { mimeType: "image/png", fileUri: "gs://b/o" } } });
  const refused = [`${path}?raw=true&version=2`, `${A}/far?raw=true`, `${path}?raw=maybe`].map((one) => get(one));
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([404, 404, 400]);
});

test.each([
  ["text/html", "text/html"],
  ["image/svg+xml", "image/svg+xml"],
  ["text/plain; charset=utf-8; x=\r\nset-cookie: a=b", "text/plain; charset=utf-8"],
  ["image/png\r\nset-cookie: a=b", "application/octet-stream"],
  ["image/png, text/html", "application/octet-stream"],
  ["画像/png", "application/octet-stream"],
])("a file of the type %j is no page of the server's", async (stored, sent) => {
  const { post, url } = await served(analyst());
  const filename = 'a"\r\nset-cookie: b';
  await post(A, { filename, artifact: blob("<script></script>", stored) });
  const { headers } = await fetch(`${url}${A}/${encodeURIComponent(filename)}?raw=true`);
  expect(Object.fromEntries(headers)).toMatchObject({
    "content-type": sent,
    "content-disposition": expect.stringMatching(/^attachment; filename="a___set-cookie_ b";/),
    "content-security-policy": expect.stringMatching(/^sandbox; default-src 'none'/),
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-site",
  });
  expect(headers.has("set-cookie")).toBe(false);
});

test("a form's files follow its message, with their names and the types of those", async () => {
  const { get, url } = await served(analyst());
  const files = [
    new File(["1"], "../売上 1.csv"),
    new File(["2"], "b.xlsx", { type: "text/plain" }),
    new File([], "b.xlsx"),
  ];
  const response = await fetch(`${url}/run_sse`, formOf(runOf("Look"), ...files));
  expect(framesOf(await response.text())[0].content.parts).toEqual([DONE]);
  const workbook = expect.stringContaining("spreadsheetml");
  expect((await get(S)).body.events[0].content.parts).toMatchObject([
    { text: "Look" },
    { fileData: { displayName: "../売上 1.csv", mimeType: "text/csv" } },
    { fileData: { displayName: "b.xlsx", mimeType: workbook } },
    { fileData: { displayName: "b (2).xlsx", mimeType: workbook } },
  ]);
  await fetch(url + A, formOf({ filename: "named" }, files[0]));
  expect((await get(`${A}/named?raw=true`)).body).toBe("1");
});

test("a form that is malformed, has too many fields or comes from another site stores nothing", async () => {
  const { get, post, url } = await served(analyst());
  const file = new File(["1"], "a");
  const stray = formOf(undefined, file);
  stray.body.append("filename", "b");
  const responses = await Promise.all([
    fetch(url + A, stray),
    fetch(url + A, formOf(undefined, file, file)),
    post(A, "--b\r\nbroken", { "content-type": "multipart/form-data; boundary=b" }),
    post(A, "--b--", { "content-type": "multipart/form-data" }),
    fetch(`${url}/run`, formOf(ADDRESS, ...Array(1000).fill(file))),
    ...["https://other.example", "null"].map((origin) =>
      fetch(url + A, { ...formOf(undefined, file), headers: { origin } }),
    ),
  ]);
  expect(responses.map(({ status }) => status)).toEqual([400, 400, 400, 400, 413, 403, 403]);
  expect((await get(A)).body).toEqual([]);
});

test.each(["/run", "/run_sse"])("%s names the field that a form lacks", async (path) => {
  const { url } = await served(analyst());
  const response = await fetch(url + path, formOf(undefined, new File(["1"], "a")));
  expect([response.status, (await response.json()).detail]).toEqual([
    400,
    expect.stringContaining('no field "request"'),
  ]);
});

test("only files may take a body past bodyBytes", async () => {
  const { post, url } = await served(analyst(), { limits: { ...SMALL, transfers: 1 } });
  const long = "x".repeat(2000);
  expect((await post("/run", runOf(long))).status).toBe(413);
  expect((await post("/run", runOf("Hi", { stateDelta: blob(long) }))).status).toBe(413);
  expect((await post(A, { filename: "a", artifact: { text: long } })).status).toBe(413);
  expect((await post(SESSIONS, { state: blob(long) })).status).toBe(413);
  expect((await fetch(`${url}/run`, formOf(runOf(long), new File(["1"], "a")))).status).toBe(413);
  expect((await post("/run", runOf([blob(long)]))).status).toBe(200);
  expect((await post("/run", runOf([blob(long.repeat(4))]))).status).toBe(413);
});

function declaring(url: string, bytes: number) {
  const sent = request(url, { method: "POST", headers: { "content-length": bytes }, agent: false }).on(
    "error",
    () => {},
  );
  onTestFinished(() => void sent.destroy());
  sent.write("{");
  return sent;
}

test("an upload that is declared too large is refused before it is sent", async () => {
  const { url } = await served(analyst());
  expect((await once(declaring(url + A, 80 * 2 ** 20), "response"))[0].statusCode).toBe(413);
});

test.each([{ limits: { ...SMALL, transfers: 1 } }, { limits: { ...SMALL, transfersPerUser: 1 }, ...AS_USER }])(
  "a large transfer past $limits gets 429 until the other's run ends or its client leaves",
  async (options) => {
    const [started, finish] = [gate(), gate()];
    const wait = tool("wait", () => {
      started.open();
      return finish.opened;
    });
    const { post, get, url } = await served(scripted("a", [calls("wait"), DONE], { tools: [wait] }), options);
    const large = blob("x".repeat(2000));
    const save = async (artifact: object) => (await post(A, { filename: "a", artifact })).status;
    expect([await save(large), (await get(`${A}/a?raw=true`)).status]).toEqual([200, 200]);

    const run = post("/run_sse", runOf([large]));
    await started.opened;
    expect([await save(large), (await get(`${A}/a?raw=true`)).status, await save(blob("x"))]).toEqual([429, 429, 200]);
    finish.open();
    await run;
    expect(await save(large)).toBe(200);

    const unfinished = declaring(url + A, 5000);
    await vi.waitFor(async () => expect((await get(`${A}/a/versions/0`)).status).toBe(429));
    unfinished.destroy();
    await vi.waitFor(async () => expect(await save(large)).toBe(200));
  },
);

test("the link to an image that a call saved stays with its result through an import", async () => {
  const draw = { call: "python", args: { code: 'open("/artifacts/a.png", "wb").write(b"x")' } };
  const tools = [pythonTool({ name: "python", artifacts: "read-write" })];
  const { post, get, runner } = await served(scripted("a", [draw, DONE], { tools }));
  await post("/run", runOf("Draw"));
  await post(SESSIONS, { sessionId: "copy", events: (await get(S)).body.events });
  const { events } = await runner.sessions.get({ userId: "u", sessionId: "copy" });
  expect(events[2].content).toMatchObject({
    role: "tool",
    parts: [
      { functionResponse: { name: "python" } },
      { fileData: { displayName: "a.png", note: '[The call saved the image "a.png".]' } },
    ],
  });
});
