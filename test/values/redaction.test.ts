import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { describeFailure, redact } from "../../runtime/values/secrets/redaction.js";

const root = mkdtempSync(`${tmpdir()}/redaction-`);
mkdirSync(`${root}/pay of the staff`);
mkdirSync(`${root}/pay`);

afterAll(() => rmSync(root, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

test.each([
  ["cat ROOT/Acme Corp/payroll/x.csv failed", "cat …/x.csv failed"],
  ["cat ROOT/Acme and Sons/old files/x.csv", "cat …/x.csv"],
  ["cat ROOT/pay of the staff/x.csv", "cat …/x.csv"],
  [String.raw`no C:\Program Files (x86)\Acme\x.csv here`, "no …/x.csv here"],
  ["copy ROOT/a ROOT/b", "copy …/a …/b"],
  ["ROOT/x.csv and/or its copy", "…/x.csv and/or its copy"],
  ["ROOT/pay origin/main", "…/pay origin/main"],
  ["ROOT/gone is not read/write", "…/gone is not read/write"],
  ["ROOT/gone: see https://example.com/a", "…/gone: see https://example.com/a"],
  ["GET /v1/orders HTTP/1.1", "GET /v1/orders HTTP/1.1"],
])("the failure %j is told as %j", (message, told) => {
  expect(describeFailure(new Error(message.replaceAll("ROOT", root)), [])).toBe(told);
});

test.each([
  ["host=db password=hunter&2 user=app", "host=db password=[secret] user=app"],
  [String.raw`password = 'it\'s me' user=app`, "password = [secret] user=app"],
  ["Server=db;Pwd={a;b};Uid=app", "Server=db;Pwd=[secret];Uid=app"],
  ["AccountName=a;AccountKey=YWJj==;", "AccountName=a;AccountKey=[secret];"],
  ["db?password=hunter2&ssl=1", "db?password=[secret]&ssl=1"],
  ["the password is too short", "the password is too short"],
  ["Unexpected token = at key=name", "Unexpected token = at key=name"],
])("%j is redacted to %j", (text, redacted) => {
  expect(redact(text, [])).toBe(redacted);
});

test.each([
  ["STRIPE_KEY_LIVE", "sk_live_abcdef", "[secret]"],
  ["SECRET_KEY_BASE", "0123456789abcdef", "[secret]"],
  ["DB_PASSWORD_PROD", "hunter2pw", "[secret]"],
  ["SSH_KEY_NAME", "production", "production"],
  ["PASSWORD_REQUIRED", "true", "true"],
  ["KEYBOARD_LAYOUT", "international", "international"],
])("the value of %s, %s, is shown as %s", (name, value, shown) => {
  vi.stubEnv(name, value);
  expect(redact(`got ${value}`, [])).toBe(`got ${shown}`);
});

test("a secret as long as a file is hidden", () => {
  const secret = JSON.stringify(Array(5000).fill({ key: "value" }));
  expect(redact(`${secret} or ${JSON.stringify(secret)}`, [secret])).toBe('[secret] or "[secret]"');
});
