import fc from "fast-check";
import { expect, test } from "vitest";
import { scripted } from "../support/agents.js";
import { S, SESSIONS, served } from "../support/served.js";

const ODD = [
  "a",
  "/",
  "%",
  "%2F",
  "%2e",
  ".",
  "\\",
  "?",
  "#",
  " ",
  "+",
  "\n",
  "\0",
  "\u2028",
  "é",
  "😀",
  "versions",
  "__proto__",
];
const LONGEST = "語".repeat(512);

test("every user, session and artifact that can be created can be read and deleted", async () => {
  const { get, post, send } = await served(scripted("a", []));
  const name = fc
    .array(fc.constantFrom(...ODD), { minLength: 1, maxLength: 4 })
    .map((pieces) => pieces.join(""))
    .filter((text) => text !== "." && text !== "..");
  const roundTrip = fc.asyncProperty(name, name, name, async (userId, sessionId, filename) => {
    const sessions = `/apps/app/users/${encodeURIComponent(userId)}/sessions`;
    const session = `${sessions}/${encodeURIComponent(sessionId)}`;
    const artifact = `${session}/artifacts/${encodeURIComponent(filename)}`;
    await post(sessions, { sessionId });
    await post(`${session}/artifacts`, { filename, artifact: { text: "kept" } });
    expect((await get(session)).body).toMatchObject({ userId, id: sessionId });
    expect([(await get(artifact)).body, (await get(`${artifact}/versions`)).body]).toEqual([{ text: "kept" }, [0]]);
    await send("DELETE", artifact);
    expect((await get(`${session}/artifacts`)).body).toEqual([]);
    await send("DELETE", session);
    expect((await get(sessions)).body).toEqual([]);
  });
  await fc.assert(roundTrip, { seed: 1, numRuns: 60, examples: [[LONGEST, LONGEST, LONGEST]] });
});

test.each([
  ["a dot", "."],
  ["two dots", ".."],
  ["513 characters", "x".repeat(513)],
  ["a lone surrogate", "a\ud800"],
])("%s is refused as a new session's id and a new artifact's name", async (_, name) => {
  const { get, post } = await served(scripted("a", []));
  expect((await post(SESSIONS, { sessionId: name })).status).toBe(400);
  expect((await post(`${S}/artifacts`, { filename: name, artifact: { text: "x" } })).status).toBe(400);
  expect([(await get(SESSIONS)).body.length, (await get(`${S}/artifacts`)).body]).toEqual([1, []]);
});

test.each(["out/2027/a.txt", "user:out/a.txt", "docs/versions", "docs/versions/3", "a/versions/b.txt", "100%/a"])(
  "the artifact %s works on every route with its slashes left as they are",
  async (filename) => {
    const { get, post, send } = await served(scripted("a", []));
    for (const text of ["one", "two"]) await post(`${S}/artifacts`, { filename, artifact: { text } });
    const path = `${S}/artifacts/${filename}`;
    const rests = [
      "",
      "?version=0",
      "/versions/0",
      "/versions/latest",
      "/versions",
      "/versions/metadata",
      "/versions/0/metadata",
    ];
    expect(await Promise.all(rests.map(async (rest) => (await get(path + rest)).body))).toMatchObject([
      { text: "two" },
      { text: "one" },
      { text: "one" },
      { text: "two" },
      [0, 1],
      [{ version: 0 }, { version: 1 }],
      { version: 0 },
    ]);
    await send("DELETE", path);
    expect([(await get(`${path}/versions/0`)).status, (await get(`${S}/artifacts`)).body]).toEqual([404, []]);
  },
);

test("a path that could name either of two artifacts is read as ADK reads it, and encoding names the other", async () => {
  const { get, post } = await served(scripted("a", []));
  for (const filename of ["a", "a/versions"]) await post(`${S}/artifacts`, { filename, artifact: { text: filename } });
  expect((await get(`${S}/artifacts/a/versions`)).body).toEqual([0]);
  expect((await get(`${S}/artifacts/a%2Fversions`)).body).toEqual({ text: "a/versions" });
});
