import { randomUUID } from "node:crypto";
import { messageOf } from "../../runtime/core/error.js";
import type { PendingCall } from "../../runtime/core/event.js";
import type { Store, UserKey } from "../../runtime/core/store.js";
import { type ModelCallRecord, totalUsage } from "../../runtime/core/usage.js";
import { Runner } from "../../runtime/runner.js";
import type { Approval } from "../../runtime/turn/plan-turn.js";
import { isRecord } from "../../runtime/values/json.js";
import { CommandError, EXIT, type ExitCode } from "../exit.js";
import { messageWith, readAttachments } from "../files/attachments.js";
import { SaveFolder } from "../files/save-folder.js";
import { saveTurn } from "../files/save-turn.js";
import { importerWithSdk, loadApp, loadScript } from "../load-app.js";
import { loadLocals } from "../locals-file.js";
import { checkModelOption } from "../model-option.js";
import { openStore } from "../open-store.js";
import { interruptible, Prompt } from "../terminal/prompt.js";
import { notice, noticeScript } from "../terminal/text.js";
import { Transcript } from "../terminal/transcript.js";
import { describeUsage } from "../terminal/usage.js";
import { continuingScript } from "../testing/continuing-script.js";
import { ScriptFile } from "../testing/script-file.js";

export interface RunOptions {
  readonly script?: string;
  readonly attach?: string[];
  readonly save?: string;
  readonly record?: string;
  readonly model?: string;
  readonly user: string;
  readonly session?: string;
  readonly state?: string;
  readonly locals?: string;
  readonly scope?: string[];
  readonly store?: string;
  readonly approve?: string[];
  readonly deny?: string[];
  readonly json?: boolean;
  readonly out?: string;
}

interface Input {
  readonly message?: string | undefined;
  readonly approvals?: readonly Approval[];
}

/** Runs one turn and prints it. Resolves to the calls that then wait. */
type TakeTurn = (input: Input, signal: AbortSignal) => Promise<readonly PendingCall[]>;

export async function run(specFile: string, message: string | undefined, options: RunOptions): Promise<ExitCode> {
  const approvals = [
    ...(options.approve ?? []).map((id) => ({ id, approved: true })),
    ...(options.deny ?? []).map((id) => ({ id, approved: false })),
  ];
  if (approvals.length > 0 && message !== undefined)
    throw new CommandError("--approve and --deny take no message", EXIT.usage);
  if (approvals.length > 0 && options.attach)
    throw new CommandError("--attach goes with a message, and --approve and --deny take none", EXIT.usage);
  checkModelOption(options);
  let state = parseState(options.state);
  const unsent = readAttachments((options.attach ?? []).map((file) => ({ file })));

  const importer = options.script === undefined ? importerWithSdk(options.model) : undefined;
  const { spec, create, options: appOptions } = await loadApp(specFile, options.out, importer);
  const script = options.script === undefined ? undefined : loadScript(options.script, [spec]);
  if (options.script) noticeScript(options.script);
  const locals = await loadLocals(options.locals);
  const folder = options.save === undefined ? undefined : new SaveFolder(options.save);
  const store = await openStore(options.store, appOptions.projectDir);
  let runner: Runner | undefined;
  let recording: ScriptFile | undefined;
  try {
    const user = { appName: spec.name, userId: options.user };
    const key = { ...user, sessionId: options.session ?? (await sessionOf(approvals, store, user)) };
    const { userId, sessionId } = key;
    const model = script ? continuingScript(script) : options.model;
    const opened = new Runner({ appName: spec.name, agent: create({ ...appOptions, model, singleUser: true }), store });
    runner = opened;
    if (options.record !== undefined) recording = new ScriptFile(options.record);
    if (options.session === undefined) notice(`session: ${sessionId}`);

    const scopes = options.scope;
    const takeTurn: TakeTurn = async (input, signal) => {
      // In a chat, the files go with the first message.
      const request = {
        ...input,
        message: input.message === undefined ? undefined : messageWith(input.message, unsent.splice(0)),
      };
      const transcript = options.json ? undefined : new Transcript(spec, input.approvals);
      let pending: PendingCall[] = [];
      const calls: ModelCallRecord[] = [];
      let invocationId: string | undefined;
      try {
        for await (const event of opened.run({ ...request, userId, sessionId, state, locals, scopes, signal })) {
          // In a chat, `--state` sets the start, and must not undo what later turns change.
          state = {};
          ({ invocationId } = event);
          if (event.modelVersion !== undefined) calls.push(event);
          recording?.add(event);
          if (transcript) transcript.show(event);
          else if (!event.partial) process.stdout.write(`${JSON.stringify(event)}\n`);
          pending = Object.values(event.actions.requestedToolConfirmations ?? {});
        }
      } finally {
        transcript?.end();
        const usage = describeUsage(totalUsage(calls));
        if (usage) notice(usage);
        recording?.save();
        if (folder && invocationId) await saveTurn(folder, store, key, invocationId);
      }
      return pending;
    };

    const isChat = message === undefined && approvals.length === 0;
    const pending = await (isChat
      ? chat(takeTurn)
      : interruptible((signal) => takeTurn({ message, approvals }, signal)));
    if (unsent.length > 0) notice("No message was sent, so the files were not attached.");
    for (const call of pending)
      notice(
        `${describe(call)}\nTo answer, run again with --approve ${call.id} or --deny ${call.id} in place of a message`,
      );
    return pending.length > 0 ? EXIT.paused : EXIT.done;
  } finally {
    recording?.close();
    await runner?.close();
    await store.close();
  }
}

/** In a terminal, Ctrl-C or a failure ends only the turn. */
async function chat(takeTurn: TakeTurn): Promise<readonly PendingCall[]> {
  const prompt = new Prompt();
  if (process.stdin.isTTY) notice("Type a message. Ctrl-C stops a turn, and Ctrl-D leaves.");
  let pending: readonly PendingCall[] = [];
  try {
    for (let input = await nextInput(prompt, pending); input; input = await nextInput(prompt, pending)) {
      const turn = input;
      pending = await interruptible((signal) =>
        takeTurn(turn, signal).catch((error: unknown) => {
          if (!process.stdin.isTTY || signal.reason === "SIGTERM") throw error;
          notice(`error: ${messageOf(error)}`);
          return [];
        }),
      );
    }
    return pending;
  } finally {
    prompt.close();
  }
}

async function nextInput(prompt: Prompt, pending: readonly PendingCall[]): Promise<Input | undefined> {
  const approvals: Approval[] = [];
  for (const call of pending) {
    notice(describe(call));
    const answer = await prompt.askAfresh("Approve? [y/N] ");
    if (answer === undefined) return undefined;
    approvals.push({ id: call.id, approved: /^y(es)?$/i.test(answer.trim()) });
  }
  if (approvals.length > 0) return { approvals };
  for (let message = await prompt.ask("> "); message !== undefined; message = await prompt.ask("> ")) {
    if (message.trim() !== "") return { message };
  }
  return undefined;
}

/** The arguments are shown whole, and nothing in them can hide: this is what a person approves. */
function describe({ agent, name, args }: PendingCall): string {
  const shown = JSON.stringify(args).replace(
    /[\p{Cc}\p{Cf}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );
  return `${agent} waits for approval to call ${name} ${shown}`;
}

async function sessionOf([first]: readonly Approval[], store: Store, user: UserKey): Promise<string> {
  const sessionId = first ? await store.findPausedCall(user, first.id) : randomUUID();
  if (sessionId === undefined)
    throw new CommandError(`the user "${user.userId}" has no paused call with the id ${first?.id} in this store`);
  return sessionId;
}

function parseState(text = "{}"): object {
  try {
    const state: unknown = JSON.parse(text);
    if (isRecord(state)) return state;
  } catch {
    // Reported below, with an example.
  }
  throw new CommandError(`--state takes a JSON object, such as '{"key":"value"}'`, EXIT.usage);
}
