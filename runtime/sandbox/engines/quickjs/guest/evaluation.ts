// Runs a call's code in the session's scope, and reports how it ended.

import type { Script, ScriptSupport, SyntaxProblem } from "../natives.js";
import { isOutOfMemory, runToEnd } from "./event-loop.js";
import { functionsHint } from "./functions.js";
import { inspect } from "./inspect.js";
import { forgetMiss, missingMemberHint } from "./missing.js";
import { absentGlobalHint, requireModule } from "./modules.js";
import { natives, parse, send, stringify } from "./natives.js";
import { Exit } from "./node/process.js";
import { makeRoomFor, permanentNames } from "./scope.js";
import { frame, rememberSource } from "./stack.js";
import { toJson, Unrepresentable } from "./values.js";

export interface Limits {
  readonly outputBytes: number;
  readonly maxArgumentBytes: number;
}

class Return {
  readonly value: unknown;

  constructor(value?: unknown) {
    this.value = value;
  }
}

export const scriptSupport: ScriptSupport = {
  require: requireModule,
  import: async (specifier) => requireModule(String(specifier), []),
  Return,
};

/** Gives the answer for the worker: a letter for the ending, and then the output. */
export function evaluate(code: string, limits: Limits): string {
  forgetMiss();
  const file = rememberSource(code);
  const script: Script | SyntaxProblem = parse(natives.prepare(code, stringify(permanentNames())));
  if ("problem" in script) return ended("E", `SyntaxError: ${script.problem}\n${frame(script.line)}\n`);
  try {
    return `S${toJson(runScript(script, file, limits), limits.outputBytes, true)}`;
  } catch (error) {
    if (isOutOfMemory(error)) return "M";
    if (error instanceof Exit) return error.code === 0 ? "S" : ended("E", `${error.message}\n`);
    if (!(error instanceof Unrepresentable)) return ended("E", describe(error));
    return ended("S", `The output is null, because the value of the last expression ${error.message}.\n`);
  }
}

function runScript(script: Script, file: string, { maxArgumentBytes }: Limits): unknown {
  const putBack = makeRoomFor(script);
  let reachedEnd = false;
  async function start(): Promise<unknown> {
    try {
      const { value } = await natives.evaluate(script.text, file);
      reachedEnd = true;
      return script.hasValue ? value : undefined;
    } catch (error) {
      if (error instanceof Return) return error.value;
      throw error;
    }
  }
  try {
    return runToEnd(start, maxArgumentBytes);
  } finally {
    if (!reachedEnd) putBack();
  }
}

function ended(ending: "S" | "E", report: string): string {
  send(2, report);
  return ending;
}

function hintFor(error: Error): string {
  if (error instanceof TypeError && error.message.endsWith("not a function")) return missingMemberHint();
  if (!(error instanceof ReferenceError)) return "";
  const name = error.message.replace(/ is not defined$/, "");
  return absentGlobalHint(name) + functionsHint(name);
}

function describe(error: unknown): string {
  try {
    if (!(error instanceof Error)) return `Uncaught ${inspect(error)}\n`;
    return `${inspect(error)}\n${hintFor(error)}`;
  } catch {
    return "The code threw a value that cannot be shown.\n";
  }
}
