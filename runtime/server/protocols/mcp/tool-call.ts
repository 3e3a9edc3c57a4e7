import { randomUUID } from "node:crypto";
import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  isInputRequiredResult,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { SavedVersion } from "../../../core/artifacts.js";
import { AdkError, messageOf, refusal } from "../../../core/error.js";
import type { Event, PendingCall } from "../../../core/event.js";
import type { SessionKey } from "../../../core/store.js";
import type { Approval } from "../../../turn/plan-turn.js";
import type { RunResult } from "../../../turn/run-turn.js";
import type { Access } from "../../access/access.js";
import { filesMadeBy } from "../../response/made-files.js";
import { approvalsOf, MOST_ROUNDS, questionOf, questionsOf, roundOf, showsForms } from "./approval.js";
import { failedResult, notRunResult, outOfRoundsResult } from "./failures.js";
import { fittedResult } from "./fitted-result.js";
import { outputSchemaOf } from "./output-schema.js";
import { Progress } from "./progress.js";
import { answerResult, withNote, withSession } from "./results.js";
import type { Serving } from "./serving.js";
import { approvedCallsNote, turnOf, waitingCalls } from "./turn-record.js";

export type Arguments = { readonly message: string; readonly session_id?: string };

type Input = { readonly message: string } | { readonly approvals: readonly Approval[] };

const NO_FORMS = "this client has no elicitation to ask for it with";
const NOT_KNOWN = "The calls that were approved may have taken effect, so check before asking for them again.";

/** One call of the app's tool: a turn, and the questions that its pauses raise. No run is under way during a question. */
export class ToolCall {
  readonly #serving: Serving;
  readonly #context: ServerContext;
  readonly #key: SessionKey;
  readonly #input: Input;
  readonly #progress: Progress;
  readonly #madeFiles: SavedVersion[] = [];
  readonly #rounds: number;
  /** A call that this turn has paused for, by which the turn is found in the log. */
  #askedId: string | undefined;
  /** That of the latest request, so that a run resumes with the scopes and locals of the one that answered. */
  #access: Access;

  constructor(serving: Serving, context: ServerContext, { message, session_id }: Arguments) {
    const { runner, userId, era } = serving;
    const { mcpReq } = context;
    const state = era === "modern" ? mcpReq.requestState<string>() : undefined;
    const round = state === undefined ? undefined : roundOf(state);
    const approvals = round ? approvalsOf(mcpReq.inputResponses ?? {}) : [];
    if (state !== undefined && approvals.length === 0) {
      const problem = "a call that is sent again needs the requestState that it was given, and inputResponses";
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, problem);
    }
    this.#serving = serving;
    this.#context = context;
    this.#access = serving.access;
    this.#key = { appName: runner.appName, userId, sessionId: round?.sessionId ?? session_id ?? randomUUID() };
    this.#input = round ? { approvals } : { message };
    this.#rounds = round?.count ?? 0;
    this.#askedId = approvals[0]?.id;
    this.#progress = new Progress(mcpReq, runner.agent.name);
  }

  async answer(): Promise<CallToolResult | InputRequiredResult> {
    try {
      const result = await this.#runToEnd().catch(async (error: unknown) => {
        const note = await this.#turn().then(approvedCallsNote, () => NOT_KNOWN);
        return failedResult(error, { ...this.#serving, access: this.#access }, this.#context.mcpReq.signal, note);
      });
      return isInputRequiredResult(result) ? result : withSession(result, this.#key.sessionId);
    } finally {
      this.#progress.stop();
    }
  }

  async #runToEnd(): Promise<CallToolResult | InputRequiredResult> {
    const input = this.#input;
    let result = "message" in input && input.message === "" ? await this.#standingPause() : await this.#run(input);
    while (result.status === "paused") {
      const { pending } = result;
      this.#askedId = pending[0]?.id;
      if (this.#rounds >= MOST_ROUNDS) return this.#completed(outOfRoundsResult(pending));
      let approvals: Approval[];
      try {
        this.#access.checkApproves();
        if (this.#serving.era === "modern") return this.#questions(pending);
        approvals = await this.#askEach(pending);
      } catch (error) {
        return this.#completed(notRunResult(pending, messageOf(error)));
      }
      result = await this.#run({ approvals });
    }
    return this.#completed(answerResult(result, outputSchemaOf(this.#serving.runner.agent)));
  }

  /** An empty message starts no turn, and only has the questions that wait asked again. */
  async #standingPause(): Promise<{ readonly status: "paused"; readonly pending: readonly PendingCall[] }> {
    const pending = await waitingCalls(this.#serving.runner, this.#key);
    if (pending.length > 0) return { status: "paused", pending };
    throw refusal(new AdkError("session", "the message is empty, and no call waits for approval in this session"));
  }

  async #turn(): Promise<Event[]> {
    return this.#askedId === undefined ? [] : turnOf(this.#serving.runner, this.#key, this.#askedId);
  }

  /** Adds the turn's files and, to an error, what has run. */
  async #completed(result: CallToolResult): Promise<CallToolResult> {
    const turn = await this.#turn();
    const saved = turn.length > 0 ? turn.flatMap(filesMadeBy) : this.#madeFiles;
    const fitted = await fittedResult(result, this.#serving, this.#key, saved);
    return fitted.isError ? withNote(fitted, approvedCallsNote(turn)) : fitted;
  }

  async #run(input: Input): Promise<RunResult<unknown>> {
    const { service, runner } = this.#serving;
    const { userId, sessionId } = this.#key;
    const request = { ...input, userId, sessionId, stream: false, mustExist: "approvals" in input };
    const events = service.admission.run(this.#access, runner, request, this.#context.mcpReq.signal);
    for (;;) {
      const { done, value } = await events.next();
      // Only a reader that leaves early gets no result.
      if (done) return value as RunResult<unknown>;
      this.#progress.note(value);
      this.#madeFiles.push(...filesMadeBy(value));
    }
  }

  #questions(pending: readonly PendingCall[]): InputRequiredResult {
    const capabilities: ClientCapabilities = Reflect.get(
      this.#context.mcpReq.envelope ?? {},
      CLIENT_CAPABILITIES_META_KEY,
    );
    if (!showsForms(capabilities)) throw new Error(NO_FORMS);
    return questionsOf(pending, { sessionId: this.#key.sessionId, count: this.#rounds + 1 });
  }

  async #askEach(pending: readonly PendingCall[]): Promise<Approval[]> {
    const ask = this.#serving.askWithin(this.#context);
    if (!ask) throw new Error(NO_FORMS);
    const answers: Record<string, unknown> = {};
    for (const call of pending) {
      this.#progress.say(`${call.agent} waits for approval to call ${call.name}`);
      const { answer, access } = await ask(questionOf(call), this.#context.mcpReq.signal);
      access.checkApproves();
      answers[call.id] = answer;
      this.#access = access;
    }
    return approvalsOf(answers);
  }
}
