import { resolve } from "node:path";
import { expect, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { scratchDir } from "../support/scratch.js";
import { orderRequest, SESSIONS, startGoogleShop, startOurShop } from "../support/shop.js";
import { converse, ORDERS } from "./google-conversation.js";

// Opt-in: ADK_GEN_GOOGLE_ADK is the path of Google's `adk` program. Our side runs dist/, so build first.
const adk = process.env.ADK_GEN_GOOGLE_ADK;

/** Each server has its own values for these, so only their types are compared. */
const OWN_VALUE =
  /\.(id|invocationId|timestamp|lastUpdateTime|createTime|canonicalUri|hint|error|detail)$|ToolIds\.\d+$/;

/** Where our replies are known to differ. Any other difference fails the test. */
const KNOWN = [
  /\.nodeInfo: missing$/,
  /\.createTime: missing$/,
  /\.longRunningToolIds: missing, not empty$/,
  // Google follows a request for confirmation with a placeholder result, which carries the waiting calls.
  /^ask for confirmation.*\.json: 2 items, not 3$/,
  /^(a run with no user|a body that is not JSON)\.(status: 400, not 422|json\.detail: string, not object)$/,
];

/** What `theirs` holds and `ours` does not. Fields that only we send break no client. */
function* differences(ours, theirs, path: string) {
  if (ours === undefined) {
    yield `${path}: missing${Array.isArray(theirs) && theirs.length === 0 ? ", not empty" : ""}`;
  } else if (typeof ours !== typeof theirs) {
    yield `${path}: ${typeof ours}, not ${typeof theirs}`;
  } else if (Array.isArray(theirs) && Array.isArray(ours)) {
    // The log is a session's only record, so ours may open with an event that holds the initial state.
    const opening = path.endsWith(".events") && ours.length === theirs.length + 1 && !ours[0].content;
    const items = opening ? ours.slice(1) : ours;
    if (items.length !== theirs.length) yield `${path}: ${items.length} items, not ${theirs.length}`;
    for (const [index, item] of theirs.slice(0, items.length).entries()) {
      yield* differences(items[index], item, `${path}.${index}`);
    }
  } else if (typeof theirs === "object" && theirs && ours) {
    for (const key of Object.keys(theirs)) yield* differences(ours[key], theirs[key], `${path}.${key}`);
  } else if (ours !== theirs && !OWN_VALUE.test(path) && !isEchoedError(ours, theirs)) {
    yield `${path}: ${ours}, not ${theirs}`;
  }
}

function isEchoedError(...texts: unknown[]) {
  return texts.every((text) => String(text).startsWith('{"error":'));
}

test.skipIf(!adk)(
  "a conversation differs from one with Google's server only in the known ways, and Google's session goes on here",
  async () => {
    await using google = await startGoogleShop(packageFile("."), scratchDir(), adk.includes("/") ? resolve(adk) : adk);
    await using ours = await startOurShop(packageFile("."), scratchDir(), ORDERS);
    const [expected, actual] = [await converse(google), await converse(ours)];
    const found = Object.keys(expected).flatMap((step) => [...differences(actual[step], expected[step], step)]);
    expect(found.filter((difference) => !KNOWN.some((known) => known.test(difference)))).toEqual([]);

    const { state, events } = JSON.parse((await google.send("GET", `${SESSIONS}/s`)).body);
    const imported = JSON.parse((await ours.send("POST", SESSIONS, { sessionId: "moved", state, events })).body);
    const parts = imported.events.flatMap(({ content }) => content?.parts ?? []);
    expect(parts.flatMap(({ functionResponse }) => functionResponse?.response ?? [])).toEqual([
      { total: 3 },
      { total: 7 },
      { refunded: "A1" },
      { error: expect.stringContaining("rejected") },
    ]);
    expect((await ours.send("POST", "/run", orderRequest("moved", ORDERS[0]))).status).toBe(200);
  },
);
