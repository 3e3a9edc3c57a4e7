import { expect, test } from "vitest";
import { folderWith, sandboxWith } from "../sandbox/harness.js";
import { pinned } from "./pinned.js";

const packages = pinned("python-dateutil", "six", "openpyxl", "et-xmlfile");

test("dateutil parses dates and knows time zones, without the clock", async () => {
  const code = `from datetime import datetime
from dateutil import parser, relativedelta, tz
day = parser.parse("31 Jan 2024 12:00", default=datetime(2000, 1, 1)) + relativedelta.relativedelta(months=1)
day.replace(tzinfo=tz.UTC).astimezone(tz.gettz("Asia/Tokyo"))`;
  expect(await sandboxWith({ packages }).value(code)).toBe("2024-02-29T21:00:00+09:00");
});

test("openpyxl writes a workbook to a mount, and another call reads it", async () => {
  const { value } = sandboxWith({
    packages,
    clock: true,
    mounts: { "/out": { from: folderWith(), access: "read-write" } },
  });
  await value("import openpyxl; book = openpyxl.Workbook(); book.active.append(['é', 2]); book.save('/out/a.xlsx')");
  expect(await value("import openpyxl; list(openpyxl.load_workbook('/out/a.xlsx').active.values)")).toEqual([["é", 2]]);
});
