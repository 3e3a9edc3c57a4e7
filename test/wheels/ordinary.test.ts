import { beforeAll, describe, expect, test } from "vitest";
import { sandboxWith } from "../sandbox/harness.js";
import { JOBS } from "./ordinary-jobs.js";
import packages from "./ordinary-wheels.json" with { type: "json" };

// All the wheels share one base, since building it takes most of the time.
const timeless = sandboxWith({ packages });
const timed = sandboxWith({ packages, clock: true });
beforeAll(async () => void (await timeless.value("")));

describe.each([
  ["with", timed],
  ["without", timeless],
])("%s the clock", (_, { value }) => {
  test.each(Object.entries(JOBS))("%s does its job", async (_name, [code, result]) => {
    expect(await value(code)).toEqual(result);
  });
});

test.each([
  ["import requests\nrequests.get('http://localhost:1')", /^requests.exceptions.ConnectionError: .*has no network/],
  ["import httpx\nhttpx.get('https://localhost:1')", /^httpx.ConnectError: .*has no network/],
  ["import httpx\nawait httpx.AsyncClient().get('http://localhost:1')", /^httpx.ConnectError: .*has no network/],
  ["import rich.progress\nlist(rich.progress.track([1]))", /^RuntimeError: can't start new thread/],
])("%j cannot work, and says why", async (code, error) => {
  expect(await timeless.failure(code)).toMatch(error);
});

test.each([
  "import arrow\narrow.utcnow()",
  "import faker\nfaker.Faker().date_this_year()",
  "import datetime, humanize\nhumanize.naturaltime(datetime.datetime(2020, 1, 1))",
  `import datetime, sqlalchemy as sql
table = sql.Table('t', sql.MetaData(), sql.Column('at', sql.DateTime, default=datetime.datetime.now))
with sql.create_engine('sqlite://').begin() as db: table.create(db); db.execute(table.insert())`,
])("%j answers with the date, so it needs the clock", async (code) => {
  expect(await timeless.run(code)).toMatchObject({ status: "failed", stderr: expect.stringContaining("has no clock") });
  await timed.value(code);
});

test("Faker's data differs between calls, unless it is seeded", async () => {
  const draw = (seeding: string) => timeless.value(`from faker import Faker\n${seeding}\nFaker().uuid4()`);
  expect(await draw("")).not.toBe(await draw(""));
  expect(await draw("Faker.seed(1)")).toBe(await draw("Faker.seed(1)"));
});
