import { posix } from "node:path";
import type { Json, JsonObject } from "../../runtime/core/json.js";
import type { Script, ScriptedCall, ScriptedReply } from "../../runtime/models/scripted.js";
import { compact } from "../../runtime/values/json.js";
import type {
  ArtifactExpectation,
  Expectation,
  ExpectedCall,
  TestAttachment,
  TestSpec,
  TestTurn,
  TextExpectation,
} from "../ir.js";
import { mapValues } from "../records.js";
import type { Source } from "../source/source.js";
import type * as Written from "../source/spec-types.js";
import type { Path } from "../source/tree.js";
import type { Lowering } from "./lowering.js";
import { lowerPattern } from "./types.js";

export function lowerTest(
  lowering: Lowering,
  { name, state = {}, locals, script, turns }: Written.Test,
  at: Path,
): TestSpec {
  return compact<TestSpec>({
    name,
    state: state as JsonObject,
    locals: locals as JsonObject | undefined,
    script: script && lowerScript(lowering.source, script, [...at, "script"]),
    turns: turns.map((turn, index) => lowerTurn(lowering, turn, [...at, "turns", index])),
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
  return reply.echo ? { echo: reply.echo } : { text: reply.text ?? "" };
}

function lowerCall({ call, args }: Written.Call): ScriptedCall {
  return compact<ScriptedCall>({ call, args: args as JsonObject | undefined });
}

function lowerTurn(lowering: Lowering, turn: Written.TestTurn, at: Path): TestTurn {
  const { source } = lowering;
  source.oneOf(at, turn, ["user", "approve"], "a turn");
  if (turn.attach && turn.approve !== undefined)
    source.report("misplaced-key", { keyOf: [...at, "attach"] }, "attach goes with user");
  const attach = turn.attach?.map((one, index) => lowerAttachment(lowering, one, [...at, "attach", index])) ?? [];
  const { text, output, calls, not_called: notCalled, state, artifacts, paused = false } = turn.expect ?? {};
  const expect = compact<Expectation>({
    text: text === undefined ? undefined : lowerText(source, text, [...at, "expect", "text"]),
    output: output as Json | undefined,
    calls: calls?.map((call) => compact<ExpectedCall>({ ...lowerCall(call), outcome: call.outcome })),
    notCalled,
    maxFailedCalls: turn.expect?.max_failed_calls,
    state: state as JsonObject | undefined,
    artifacts: artifacts?.map((one, index) => lowerArtifact(source, one, [...at, "expect", "artifacts", index])),
    paused,
  });
  return {
    input: turn.approve === undefined ? { user: turn.user ?? "" } : { approve: turn.approve },
    attach,
    expect,
    at,
  };
}

function lowerAttachment(lowering: Lowering, written: Written.Attachment, at: Path): TestAttachment {
  const isPath = typeof written === "string";
  const file = lowering.projectPath(isPath ? written : written.file);
  const found = lowering.project.read(file);
  if (typeof found === "string")
    lowering.source.report("unreadable-file", isPath ? at : [...at, "file"], `cannot read ${file}: ${found}`);
  return { file, name: (isPath ? undefined : written.name) ?? posix.basename(file) };
}

function lowerArtifact(source: Source, written: Written.ArtifactExpectation, at: Path): ArtifactExpectation {
  if (typeof written === "string") return { name: written };
  const { name, text } = written;
  return text === undefined ? { name } : { name, text: lowerText(source, text, [...at, "text"]) };
}

function lowerText(source: Source, text: Written.TextExpectation, at: Path): TextExpectation {
  if (typeof text === "string") return { equals: text };
  return compact<TextExpectation>({
    equals: text.equals,
    contains: text.contains === undefined ? undefined : [text.contains].flat(),
    matches: lowerPattern(source, text.matches, [...at, "matches"]),
  });
}
