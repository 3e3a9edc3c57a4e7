import { resolve } from "node:path";
import { expect, test } from "vitest";
import { startGoogleShop, startOurShop } from "../../bench/servers/shop.js";
import { packageFile } from "../../runtime/package-file.js";
import { scratchDir } from "../support/scratch.js";
import { converse, ORDERS } from "./google-conversation.js";

// Opt-in: ADK_GEN_GOOGLE_ADK is the path of Google's `adk` program. Our side runs dist/, so build first.
const adk = process.env.ADK_GEN_GOOGLE_ADK;

/** Each server has its own values for these, so only their types are compared. */
const OWN_VALUES = new Set(["timestamp", "lastUpdateTime", "createTime", "canonicalUri", "hint", "error"]);

/** What a client can rely on in a reply. */
function essence(value: unknown, key = "") {
  if (key === "detail") return "present";
  if (OWN_VALUES.has(key) || key === "invocationId" || key === "id") return typeof value;
  if (key === "text" && String(value).startsWith('{"error"')) return "an echoed error";
  if (key === "longRunningToolIds") return value.map((id) => typeof id);
  if (key === "requestedToolConfirmations") return essence(Object.values(value));
  if (Array.isArray(value)) return value.map((item) => essence(item));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, essence(item, name)]));
}

test.skipIf(!adk)("a client of Google's server finds what it expects in each of our replies", async () => {
  await using google = await startGoogleShop(packageFile("."), scratchDir(), adk.includes("/") ? resolve(adk) : adk);
  await using ours = await startOurShop(packageFile("."), scratchDir(), ORDERS);
  const [expected, actual] = [await converse(google), await converse(ours)];
  for (const step of Object.keys(expected)) {
    expect.soft(essence(actual[step]), step).toMatchObject(essence(expected[step]));
  }
});
