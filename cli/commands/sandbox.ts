import { quote, suggestion } from "../../generator/diagnostics/suggest.js";
import { languageOf } from "../../generator/ir-queries.js";
import { Assembly } from "../../runtime/app/assembly.js";
import { content } from "../../runtime/core/content.js";
import { messageOf } from "../../runtime/core/error.js";
import type { JsonObject } from "../../runtime/core/json.js";
import type { Language } from "../../runtime/core/tool.js";
import { bareResult, type SandboxResult } from "../../runtime/sandbox/results/result.js";
import { saveAttachments } from "../../runtime/session/artifacts/attachments.js";
import { directContexts } from "../../runtime/tools/direct-context.js";
import { isRecord } from "../../runtime/values/json.js";
import { CommandError, EXIT, type ExitCode } from "../exit.js";
import { readAttachments } from "../files/attachments.js";
import { callSaver } from "../files/save-calls.js";
import { SaveFolder } from "../files/save-folder.js";
import { loadApp } from "../load-app.js";
import { loadLocals } from "../locals-file.js";
import { readCode } from "../terminal/code-input.js";
import { interruptible, Prompt } from "../terminal/prompt.js";
import { describeSaved } from "../terminal/saved-files.js";
import { inert, notice, styled } from "../terminal/text.js";

export interface SandboxOptions {
  readonly attach?: string[];
  readonly save?: string;
  readonly locals?: string;
  readonly json?: boolean;
  readonly out?: string;
}

/** The prompt's own session, which is also that of a line that names none. */
const OWN = { userId: "local", sessionId: "default" };

type Execute = (args: JsonObject, userId?: string, sessionId?: string, signal?: AbortSignal) => Promise<SandboxResult>;

export async function sandbox(specFile: string, name: string, options: SandboxOptions): Promise<ExitCode> {
  const { spec, declaration, moduleUrl, options: appOptions } = await loadApp(specFile, options.out);
  const declared = spec.sandboxes.get(name);
  if (!declared) {
    const names = [...spec.sandboxes.keys()];
    throw new CommandError(
      `${specFile} has no sandbox ${quote(name)}${suggestion(name, names, `it has: ${names.join(", ") || "none"}`)}`,
      EXIT.usage,
    );
  }
  const { artifacts } = declared;
  if (options.attach && !artifacts) throw new CommandError(`--attach needs a sandbox with "artifacts"`, EXIT.usage);
  if (options.save !== undefined && artifacts !== "read-write")
    throw new CommandError(`--save needs a sandbox with "artifacts: read-write"`, EXIT.usage);
  const attached = readAttachments((options.attach ?? []).map((file) => ({ file })));
  const save = options.save === undefined ? undefined : callSaver(new SaveFolder(options.save));

  const locals = await loadLocals(options.locals);
  const assembly = new Assembly(declaration, { ...appOptions, singleUser: true }, moduleUrl);
  const tool = assembly.tool(name);
  const contextOf = directContexts(spec.name, name, assembly.stateSchema);
  await saveAttachments(content("user", ...attached), contextOf(OWN).artifacts);
  const execute: Execute = async (args, userId = OWN.userId, sessionId = OWN.sessionId, signal = undefined) => {
    const ctx = contextOf({ userId, sessionId }, signal, locals);
    const result = (await tool.execute(args, ctx)) as SandboxResult;
    return save ? save(result, ctx) : result;
  };
  const prompt = new Prompt();
  try {
    if (options.json) return await answerLines(prompt, execute);
    // What a toolset or an MCP server offers is known only by asking it.
    if (process.stdin.isTTY)
      notice(`${(await tool.describe?.(contextOf(OWN, undefined, locals))) ?? tool.description}\n`);
    return await converse(prompt, execute, languageOf(declared));
  } finally {
    prompt.close();
    await tool.close?.();
  }
}

/** One envelope for each line that is not blank, whatever the line holds. */
async function answerLines(prompt: Prompt, execute: Execute): Promise<ExitCode> {
  for (let line = await prompt.ask(""); line !== undefined; line = await prompt.ask("")) {
    if (line.trim() !== "") process.stdout.write(`${JSON.stringify(await answerLine(line, execute))}\n`);
  }
  return EXIT.done;
}

async function answerLine(line: string, execute: Execute): Promise<SandboxResult> {
  try {
    const request: JsonObject = JSON.parse(line, refuseInexact);
    if (!isRecord(request)) throw new Error("it must be a JSON object");
    const { user, session, ...args } = request;
    if (!isName(user) || !isName(session)) throw new Error("user and session must be strings");
    return await execute(args, user, session);
  } catch (error) {
    return bareResult("rejected", `Invalid line: ${messageOf(error)}\n`);
  }
}

/** Python's integers are exact at any size, so one that JavaScript has rounded must not reach it. */
function refuseInexact(_: string, value: unknown): unknown {
  if (Number.isInteger(value) && !Number.isSafeInteger(value) && Math.abs(Number(value)) < 1e21) {
    throw new Error("it holds an integer too large to be exact; send it as a string");
  }
  return value;
}

function isName(value: unknown): value is string | undefined {
  return value === undefined || typeof value === "string";
}

async function converse(prompt: Prompt, execute: Execute, language: Language): Promise<ExitCode> {
  const blocks = language === "python" ? "A blank line ends a block. " : "";
  if (process.stdin.isTTY) notice(`${blocks}Ctrl-C stops the code, and Ctrl-D leaves.`);
  let failed = false;
  for (let code = await readCode(prompt, language); code !== undefined; code = await readCode(prompt, language)) {
    const args = { code };
    const result = await interruptible((signal) =>
      execute(args, undefined, undefined, signal).catch((error: unknown) => {
        if (signal.reason !== "SIGINT") throw error;
        return bareResult("failed", "Interrupted.\n");
      }),
    );
    process.stdout.write(
      inert(result.stdout + (result.output === null ? "" : `${result.outputText ?? JSON.stringify(result.output)}\n`)),
    );
    for (const file of result.files ?? []) notice(describeSaved(file));
    process.stderr.write(styled("red", result.stderr, process.stderr));
    failed = result.status !== "success";
  }
  return failed && !process.stdin.isTTY ? EXIT.failed : EXIT.done;
}
