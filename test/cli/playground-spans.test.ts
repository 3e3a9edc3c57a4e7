import { expect, test } from "vitest";
import { spansOf } from "../../playground/timeline/spans.js";
import { timelineOf } from "../../playground/timeline/timeline.js";
import { turnsOf } from "../../playground/timeline/turns.js";
import { wireEvent } from "../../runtime/server/protocols/adk/to-wire.js";

const PAY = { id: "pay", name: "pay", args: {}, within: "a" };

const eventAt = (timestamp: number, author: string, parts?: object[], actions = {}) =>
  wireEvent({
    id: `at ${timestamp}`,
    invocationId: "turn",
    author,
    timestamp,
    content: parts && { role: author === "user" ? "user" : "model", parts },
    actions: { stateDelta: {}, artifactDelta: {}, ...actions },
  });

test.each([
  ["alone", undefined, 5],
  ["beside another call", { a: 2 }, 4],
])("code that goes on %s after a pause is not charged with the wait", (_, callSeconds, seconds) => {
  const events = [
    eventAt(0, "user", [{ text: "Pay" }]),
    eventAt(1, "desk", [{ functionCall: { id: "a", name: "python", args: {} } }]),
    eventAt(2, "desk", undefined, { innerCalls: [{ ...PAY, status: "waiting" }] }),
    eventAt(3, "desk", undefined, { requestedToolConfirmations: { pay: { ...PAY, agent: "desk" } } }),
    eventAt(103, "user", undefined, { toolConfirmations: { pay: true } }),
    eventAt(106, "desk", [{ functionResponse: { id: "a", name: "python", response: {} } }], {
      innerCalls: [{ ...PAY, status: "ended", response: {}, startedAt: 103, seconds: 1 }],
      callSeconds,
    }),
  ];
  expect(spansOf(turnsOf(events)[0], timelineOf(events).entries, [])).toMatchObject([
    { name: "python", start: 1, end: 1 + seconds, children: [{ name: "pay", start: 3, end: 4 }] },
  ]);
});
