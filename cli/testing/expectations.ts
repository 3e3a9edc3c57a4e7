import { isDeepStrictEqual } from "node:util";
import type {
  ArtifactExpectation,
  Expectation,
  ExpectedCall,
  Spec,
  SpecPath,
  TextExpectation,
} from "../../generator/ir.js";
import { toolsOf } from "../../generator/ir-queries.js";
import type { FunctionCall, Part } from "../../runtime/core/content.js";
import type { Json } from "../../runtime/core/json.js";
import { shortenText } from "../../runtime/session/history/shorten.js";
import type { RunResult } from "../../runtime/turn/run-turn.js";
import { getOwn } from "../../runtime/values/json.js";
import { artifactBytes } from "../../runtime/values/media.js";
import { counted } from "../terminal/text.js";
import { hasFailed, isInner, type TurnCall } from "./turn-calls.js";

export interface Failure {
  readonly at: SpecPath;
  readonly message: string;
  readonly comparison?: { readonly expected: string; readonly actual: string };
}

/** What one turn did. */
export interface Observed {
  readonly result: RunResult<unknown>;
  /** The calls that the turn continued or approved, and then those that its models asked for and their code made. */
  readonly calls: readonly TurnCall[];
  /** The last version of each artifact that it saved, and that is still there. */
  readonly artifacts: ReadonlyMap<string, Part>;
  stateOf(key: string): unknown;
}

/** An artifact may be large, and the start of it is enough to see what went wrong. */
const SHOWN_ARTIFACT_CHARACTERS = 2000;
/** Code may make thousands of calls, with arguments of any size. */
const SHOWN_CALLS = 30;
const SHOWN_CALL_BYTES = 2000;

/** Every way in which a turn differs from its expectation, which stands at `at`. */
export function* failuresOf(expect: Expectation, observed: Observed, spec: Spec, at: SpecPath): Generator<Failure> {
  const { result, calls, stateOf } = observed;
  if (expect.paused !== (result.status === "paused")) {
    const message = expect.paused ? "the turn did not pause" : "the turn paused; expect that with paused: true";
    const actual = result.pending.length > 0 ? `a pause for ${listOf(result.pending)}` : "no pause";
    yield mismatch([...at, "paused"], message, expect.paused ? "a pause" : "no pause", actual);
  }
  if (expect.calls) yield* callFailures(expect.calls, calls, [...at, "calls"]);
  for (const [index, name] of (expect.notCalled ?? []).entries()) {
    const made = calls.filter(
      (call) => call.name === name && !call.isContinued && !(isInner(call) && isModelsChoice(name, spec)),
    );
    if (made.length > 0) yield mismatch([...at, "not_called", index], `${name} was called`, "no call", listOf(made));
  }
  const failed = calls.filter(hasFailed);
  if (expect.maxFailedCalls !== undefined && failed.length > expect.maxFailedCalls) {
    const message = `${counted(failed.length, "call")} failed`;
    yield mismatch([...at, "max_failed_calls"], message, `at most ${expect.maxFailedCalls}`, listOf(failed));
  }
  if (expect.text) yield* textFailures(expect.text, result.text, [...at, "text"], "the text", shown(result.text));
  if (expect.artifacts) yield* artifactFailures(expect.artifacts, observed.artifacts, [...at, "artifacts"]);
  if (expect.output !== undefined && !isSame(expect.output, result.output))
    yield mismatch([...at, "output"], "the output differs", shown(expect.output), shown(result.output));
  for (const [key, value] of Object.entries(expect.state ?? {})) {
    if (!isSame(value, stateOf(key)))
      yield mismatch([...at, "state", key], `the state key ${key} differs`, shown(value), shown(stateOf(key)));
  }
}

/** Whether a model may call this function itself, unasked. `not_called` then says that it must leave that to code. */
function isModelsChoice(name: string, spec: Spec): boolean {
  const isPlain = spec.functions.has(name) && !spec.functions.get(name)?.approval;
  return isPlain && [...spec.agents.values()].some((agent) => toolsOf(agent, spec).includes(name));
}

/** `what` names the text in a message, and `actual` is how it is shown. */
function* textFailures(
  wanted: TextExpectation,
  text: string,
  at: SpecPath,
  what: string,
  actual: string,
): Generator<Failure> {
  const { equals, contains = [], matches } = wanted;
  if (equals !== undefined && text !== equals)
    yield mismatch([...at, "equals"], `${what} differs`, shown(equals), actual);
  for (const [index, piece] of contains.entries()) {
    if (!text.includes(piece))
      yield mismatch([...at, "contains", index], `${what} lacks a piece`, `text with ${shown(piece)}`, actual);
  }
  if (matches !== undefined && !new RegExp(matches, "u").test(text))
    yield mismatch([...at, "matches"], `${what} does not match`, `/${matches}/`, actual);
}

/** Other artifacts may be saved beside the expected ones, but an empty list allows none. */
function* artifactFailures(
  wanted: readonly ArtifactExpectation[],
  saved: Observed["artifacts"],
  at: SpecPath,
): Generator<Failure> {
  const names = [...saved.keys()].map(shown).join("\n") || "no artifact";
  if (wanted.length === 0 && saved.size > 0) yield mismatch(at, "an artifact was saved", "no artifact", names);
  for (const [index, { name, text }] of wanted.entries()) {
    const artifact = saved.get(name);
    if (!artifact) yield mismatch([...at, index], `the turn did not save ${shown(name)}`, shown(name), names);
    if (!artifact || !text) continue;
    const held = new TextDecoder().decode(artifactBytes(artifact));
    const start = held.slice(0, SHOWN_ARTIFACT_CHARACTERS);
    const actual = start === held ? shown(held) : `${shown(start)} and ${held.length - start.length} more characters`;
    yield* textFailures(text, held, [...at, index, "text"], `the artifact ${shown(name)}`, actual);
  }
}

/** Other calls may come between the expected ones, but an empty list allows none. */
function* callFailures(wanted: readonly ExpectedCall[], calls: readonly TurnCall[], at: SpecPath): Generator<Failure> {
  const made = calls.filter(({ isContinued }) => !isContinued);
  if (wanted.length === 0 && made.length > 0) yield mismatch(at, "a tool was called", "no call", listOf(made));
  let found = 0;
  for (const call of calls) if (fits(call, wanted[found])) found++;
  const missing = wanted[found];
  if (!missing) return;
  const { outcome, ...asked } = missing;
  const alike = calls.filter((call) => fits(call, asked));
  if (outcome && alike.length > 0 && !alike.some((call) => call.outcome === outcome)) {
    const actual = alike[0]?.outcome ?? "no result in this turn";
    yield mismatch([...at, found, "outcome"], `the outcome of ${missing.call} differs`, outcome, actual);
    return;
  }
  const message = calls.some((call) => fits(call, missing))
    ? `${missing.call} was not called after ${wanted[found - 1]?.call}`
    : `${missing.call} was not called${calls.some(({ name }) => name === missing.call) ? " with these arguments" : ""}`;
  yield mismatch([...at, found], message, listOf([{ name: missing.call, args: missing.args ?? {} }]), listOf(calls));
}

function fits({ name, args, outcome }: TurnCall, wanted: ExpectedCall | undefined): boolean {
  return (
    name === wanted?.call &&
    (wanted.outcome ?? outcome) === outcome &&
    Object.entries(wanted.args ?? {}).every(([key, value]) => isSame(value, getOwn(args, key)))
  );
}

/** Compares two values as JSON, which ignores prototypes and the sign of zero. */
function isSame(expected: Json, actual: unknown): boolean {
  return actual !== undefined && isDeepStrictEqual(JSON.parse(shown(expected)), JSON.parse(shown(actual)));
}

function listOf(calls: readonly Pick<FunctionCall, "name" | "args">[]): string {
  const lines = calls.slice(0, SHOWN_CALLS).map(({ name, args }) => `${name} ${shown(args)}`);
  const cut = lines.map((line) => shortenText(line, SHOWN_CALL_BYTES).replaceAll("\n", " "));
  if (calls.length > lines.length) cut.push(`and ${calls.length - lines.length} more`);
  return cut.join("\n") || "no call";
}

function shown(value: unknown): string {
  return JSON.stringify(value) ?? "nothing";
}

export function mismatch(at: SpecPath, message: string, expected: string, actual: string): Failure {
  return { at, message, comparison: { expected, actual } };
}
