import type { Json, JsonObject } from "../../runtime/core/json.js";
import type { Script, ScriptedCall, ScriptedReply } from "../../runtime/models/scripted.js";
import { compact } from "../../runtime/values/json.js";
import type { Expectation, TestSpec, TestTurn } from "../ir.js";
import { mapValues } from "../records.js";
import type { Source } from "../source/source.js";
import type * as Written from "../source/spec-types.js";
import type { Path } from "../source/tree.js";
import { lowerPattern } from "./types.js";

export function lowerTest(source: Source, { name, state = {}, script, turns }: Written.Test, at: Path): TestSpec {
  return compact<TestSpec>({
    name,
    state: state as JsonObject,
    script: script && lowerScript(source, script, [...at, "script"]),
    turns: turns.map((turn, index) => lowerTurn(source, turn, [...at, "turns", index])),
    at,
  });
}

export function lowerScript(source: Source, written: Partial<Written.Script>, at: Path): Script {
  return mapValues(Object.entries(written), (replies = [], agent) =>
    replies.map((reply, index) => lowerReply(source, reply, [...at, agent, index])),
  );
}

function lowerReply(source: Source, reply: Written.Reply, at: Path): ScriptedReply {
  const form = source.oneOf(at, reply, ["text", "call", "calls", "echo"], "a reply");
  if (reply.args && form !== undefined && reply.call === undefined)
    source.report("misplaced-key", { keyOf: [...at, "args"] }, "args goes with call");
  if (reply.call !== undefined) return lowerCall({ ...reply, call: reply.call });
  if (reply.calls) return { calls: reply.calls.map(lowerCall) };
  return reply.echo ? { echo: true } : { text: reply.text ?? "" };
}

function lowerCall({ call, args }: Written.Call): ScriptedCall {
  return compact<ScriptedCall>({ call, args: args as JsonObject | undefined });
}

function lowerTurn(source: Source, turn: Written.TestTurn, at: Path): TestTurn {
  source.oneOf(at, turn, ["user", "approve"], "a turn");
  const { text, output, calls, not_called: notCalled, state, paused = false } = turn.expect ?? {};
  const expect = compact<Expectation>({
    text: text === undefined ? undefined : lowerText(source, text, [...at, "expect", "text"]),
    output: output as Json | undefined,
    calls: calls?.map(lowerCall),
    notCalled,
    state: state as JsonObject | undefined,
    paused,
  });
  return { input: turn.approve === undefined ? { user: turn.user ?? "" } : { approve: turn.approve }, expect, at };
}

function lowerText(source: Source, text: Written.TextExpectation, at: Path): Expectation["text"] {
  if (typeof text === "string") return { equals: text };
  return compact<NonNullable<Expectation["text"]>>({
    equals: text.equals,
    contains: text.contains === undefined ? undefined : [text.contains].flat(),
    matches: lowerPattern(source, text.matches, [...at, "matches"]),
  });
}
