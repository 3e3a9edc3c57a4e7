import { isDeepStrictEqual } from "node:util";
import type { ExpectedCall } from "../../generator/ir.js";
import { unlessEmpty } from "../../generator/records.js";
import { loadDocument } from "../../generator/source/load.js";
import type * as Written from "../../generator/source/spec-types.js";
import { type FunctionCall, functionCallsOf, isMedia, type Part, textOf } from "../../runtime/core/content.js";
import { type Event, isAnswer, USER } from "../../runtime/core/event.js";
import type { JsonObject } from "../../runtime/core/json.js";
import { scopeOf } from "../../runtime/core/state.js";
import type { Script, ScriptedCall, ScriptedReply } from "../../runtime/models/scripted.js";
import { LastAnswer } from "../../runtime/turn/last-answer.js";
import { compact } from "../../runtime/values/json.js";
import { CommandError } from "../exit.js";
import { artifactsMadeIn } from "../files/made-artifacts.js";
import { type AttachmentCopy, attachEntry } from "./attachment-copies.js";
import { ExpectedCalls } from "./expected-calls.js";
import { inReplayOrder } from "./replay-order.js";
import { hasFailed, TurnCalls } from "./turn-calls.js";
import { withListItem } from "./yaml-edit.js";

/** Where each file of the user's messages will lie. */
type Copies = ReadonlyMap<Part, AttachmentCopy>;

/** A finish reason tells a model's reply from the words of a hook or a custom agent. */
export function isModelReply({ partial, content, finishReason }: Event): boolean {
  return !partial && content?.role === "model" && finishReason !== undefined;
}

/** The model's replies in a session's events. A malformed call becomes an empty reply, which is asked for again too. */
export function scriptOf(events: readonly Event[]): Script {
  const script = new Map<string, ScriptedReply[]>();
  for (const event of inReplayOrder(events, isModelReply)) {
    const replies = script.get(event.author) ?? [];
    replies.push(replyOf(event));
    script.set(event.author, replies);
  }
  return Object.fromEntries(script);
}

/**
 * The spec's text with the conversation added under `tests`, and no other byte changed.
 * `sharedState` holds the `user:` and `app:` keys that the session began with, which its events do not show.
 */
export function withTest(
  specText: string,
  name: string,
  events: readonly Event[],
  sharedState: JsonObject = {},
  copies: Copies = new Map(),
): string {
  const spec = readSpec(specText, "the spec has errors");
  if (name.trim() === "") throw new CommandError("a test needs a name");
  if (spec.tests?.some((test) => test.name === name))
    throw new CommandError(`the spec already has a test named ${JSON.stringify(name)}`);

  const complete = events.filter(({ partial }) => !partial);
  const { state, turns } = conversationOf(complete, copies);
  const script = scriptOf(complete);
  const test = compact<Record<string, unknown>>({
    name,
    state: unlessEmpty({ ...sharedState, ...state }),
    script,
    turns,
  });

  const text = withListItem(specText, "tests", test);
  const wanted = JSON.parse(JSON.stringify({ ...spec, tests: [...(spec.tests ?? []), test] }));
  const written = JSON.parse(JSON.stringify(readSpec(text, "the conversation does not fit in the spec")));
  if (!isDeepStrictEqual(written, wanted))
    throw new CommandError('a test cannot be added to this layout; write "tests" as a plain list');
  return text;
}

function readSpec(text: string, failure: string): Written.Spec {
  const { diagnostics, valid } = loadDocument("spec", "the spec", () => Buffer.from(text));
  const error = diagnostics.find(({ severity }) => severity === "error");
  if (error || !valid) throw new CommandError(`${failure}: ${error?.message}`);
  return valid.data as Written.Spec;
}

function replyOf({ content, finishReason }: Event): ScriptedReply {
  if (finishReason === "MALFORMED_FUNCTION_CALL") return { text: "" };
  const calls = functionCallsOf(content).map(scriptedCall);
  return calls.length > 1 ? { calls } : (calls[0] ?? { text: textOf(content) });
}

function scriptedCall({ name, args, malformedArgs }: FunctionCall): ScriptedCall {
  if (malformedArgs !== undefined) throw inexpressible(`the model called ${name} with arguments that are not JSON`);
  return compact<ScriptedCall>({ call: name, args: unlessEmpty(args) });
}

interface RecordedTurn {
  readonly input: Omit<Written.TestTurn, "expect">;
  readonly events: Event[];
}

function conversationOf(events: readonly Event[], copies: Copies): { state: JsonObject; turns: object[] } {
  let state: JsonObject = {};
  const turns: RecordedTurn[] = [];
  for (const event of events) {
    const current = turns.at(-1);
    if (event.author !== USER) {
      // The results that close abandoned calls precede the message that abandons them.
      if (!current?.events.at(-1)?.actions.requestedToolConfirmations) current?.events.push(event);
      continue;
    }
    if (!current) state = { ...state, ...event.actions.stateDelta };
    else if (unlessEmpty(event.actions.stateDelta)) throw inexpressible("state was set from outside after it began");

    const pause = current?.events.at(-1);
    if (event.content) turns.push({ input: messageOf(event, copies), events: [] });
    // A resumed run keeps its id. With another id, these are the denials that a new message brings.
    else if (event.actions.toolConfirmations && pause?.invocationId === event.invocationId)
      turns.push({ input: { approve: soleAnswer(pause, event) }, events: [] });
  }
  if (turns.length === 0) throw inexpressible("it has no message yet");
  const expected = new ExpectedCalls();
  const made = new TurnCalls();
  const written = turns.map((turn, index) => {
    const pause = turn.input.approve ? turns[index - 1]?.events.at(-1) : undefined;
    const approved =
      turn.input.user === undefined ? Object.values(pause?.actions.requestedToolConfirmations ?? {}) : undefined;
    const calls = expected
      .next(turn.events.filter(isOrdered), approved)
      .map((call) => compact<ExpectedCall>({ ...scriptedCall(call), outcome: call.outcome }));
    const all = made.next(turn.events, approved);
    // Calls that come in no fixed order cannot be listed, but their failures can be counted.
    const hasUnordered = all.length > calls.length && !turn.events.every(isOrdered);
    const limit = hasUnordered && { max_failed_calls: all.filter(hasFailed).length };
    return { ...turn.input, expect: { ...expectationOf(turn.events, index, calls), ...limit } };
  });
  return { state, turns: written };
}

function messageOf({ content }: Event, copies: Copies): RecordedTurn["input"] {
  const attach = (content?.parts ?? [])
    .filter(({ text }) => text === undefined)
    .map((part) => {
      const copy = copies.get(part);
      if (copy) return attachEntry(copy);
      throw inexpressible(
        isMedia(part) ? "an attachment is only an address, or was deleted" : "a message holds a tool's result",
      );
    });
  return attach.length > 0 ? { user: textOf(content), attach } : { user: textOf(content) };
}

function soleAnswer(pause: Event, { actions }: Event): boolean {
  const waiting = Object.keys(pause.actions.requestedToolConfirmations ?? {});
  const [answer, ...others] = new Set(waiting.map((id) => actions.toolConfirmations?.[id]));
  if (answer === undefined || others.length > 0)
    throw inexpressible("calls that waited together were answered apart, and a test approves or denies them all");
  return answer;
}

function isOrdered({ branch, isolationScope }: Event): boolean {
  return branch === undefined && isolationScope === undefined;
}

function givesResult(event: Event): boolean {
  return isAnswer(event) || event.actions.givesValue === true;
}

/** What concurrent agents do comes in no fixed order, so only what does not depend on that order is expected. */
function expectationOf(events: readonly Event[], index: number, calls: readonly ExpectedCall[]): object {
  const paused = events.at(-1)?.actions.requestedToolConfirmations !== undefined;
  const said = events.filter(
    ({ content, actions, isolationScope }) => (content || actions.givesValue) && isolationScope === undefined,
  );
  const last = said.at(-1);
  const runFailed = events.some(({ errorCode }) => errorCode !== undefined);
  if (
    runFailed ||
    (!paused && !(last && (givesResult(last) || last.actions.skipSummarization || last.actions.escalate)))
  )
    throw inexpressible(`turn ${index + 1} did not finish`);

  const afterBranches = said.slice(said.findLastIndex((event) => !isOrdered(event) && givesResult(event)) + 1);
  // A value that is put in words may be that of whichever branch ended last.
  const ordered = afterBranches.filter((event) => isOrdered(event) && !(isAnswer(event) && event.actions.givesValue));
  const { text, output } = new LastAnswer(ordered, undefined).value;
  const saved = [...artifactsMadeIn(events).keys()];
  const changes = events.flatMap(({ actions }) => Object.entries(actions.stateDelta));
  return compact<Record<string, unknown>>({
    calls: calls.length > 0 ? calls : undefined,
    text: output === undefined && text !== "" ? text : undefined,
    output,
    state: unlessEmpty(Object.fromEntries(changes.filter(([key]) => scopeOf(key) !== "temp"))),
    artifacts: saved.length > 0 ? saved : undefined,
    paused: paused || undefined,
  });
}

function inexpressible(reason: string): CommandError {
  return new CommandError(`this conversation cannot be saved: ${reason}`);
}
