import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { A, ADDRESS, analyst, blob, formOf } from "../server/uploads.js";
import { runOf, served } from "../support/served.js";

test("50 MiB goes up as JSON and as a form, to a run and as an artifact, and comes back whole", async () => {
  const { post, get, url } = await served(analyst());
  const bytes = randomBytes(50 * 2 ** 20);
  const part = { inlineData: { ...blob(bytes).inlineData, displayName: "a" } };
  const file = new File([bytes], "a");
  await post(A, { filename: "a", artifact: part });
  await post("/run", runOf([part]));
  await fetch(url + A, formOf(undefined, file));
  await (await fetch(`${url}/run`, formOf(ADDRESS, file))).text();
  for (const version of [0, 1, 2, 3]) {
    const response = await fetch(`${url}${A}/a?raw=true&version=${version}`);
    expect(bytes.equals(Buffer.from(await response.arrayBuffer()))).toBe(true);
  }
  expect((await get(`${A}/a/versions/0`)).body.inlineData.data === part.inlineData.data).toBe(true);
}, 60_000);
