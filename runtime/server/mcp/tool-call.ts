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
import type { SavedVersion } from "../../core/artifacts.js";
import { messageOf } from "../../core/error.js";
import type { PendingCall } from "../../core/event.js";
import type { SessionKey } from "../../core/store.js";
import type { Approval } from "../../turn/plan-turn.js";
import type { RunResult } from "../../turn/run-turn.js";
import type { Access } from "../access.js";
import { filesMadeBy } from "../made-files.js";
import { approvalsOf, questionOf, questionsOf, showsForms } from "./approval.js";
import { failedResult, notRunResult } from "./failures.js";
import { fileBlocks, filesOfTurn } from "./files.js";
import { outputSchemaOf } from "./output-schema.js";
import { Progress } from "./progress.js";
import { answerResult, withSession } from "./results.js";
import type { Serving } from "./serving.js";

export type Arguments = { readonly message: string; readonly session_id?: string };

type Input = { readonly message: string } | { readonly approvals: readonly Approval[] };

const NO_FORMS = "this client has no elicitation to ask for it with";

/** One call of the app's tool: a turn, and the questions that its pauses raise. No run is under way during a question. */
export class ToolCall {
  readonly #serving: Serving;
  readonly #context: ServerContext;
  readonly #key: SessionKey;
  readonly #input: Input;
  readonly #progress: Progress;
  readonly #madeFiles: SavedVersion[] = [];
  /** That of the latest request, so that a run resumes with the scopes and locals of the one that answered. */
  #access: Access;

  constructor(serving: Serving, context: ServerContext, { message, session_id }: Arguments) {
    const { runner, userId, era } = serving;
    const { mcpReq } = context;
    const pausedSession = era === "modern" ? mcpReq.requestState<string>() : undefined;
    this.#serving = serving;
    this.#context = context;
    this.#access = serving.access;
    this.#key = { appName: runner.appName, userId, sessionId: pausedSession ?? session_id ?? randomUUID() };
    this.#input = pausedSession === undefined ? { message } : { approvals: approvalsOf(mcpReq.inputResponses ?? {}) };
    if (pausedSession === "" || ("approvals" in this.#input && this.#input.approvals.length === 0)) {
      const problem = "a call that is sent again needs the requestState that it was given, and inputResponses";
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, problem);
    }
    this.#progress = new Progress(mcpReq, runner.agent.name);
  }

  async answer(): Promise<CallToolResult | InputRequiredResult> {
    try {
      const result = await this.#runToEnd().catch((error: unknown) => {
        return failedResult(error, { ...this.#serving, access: this.#access }, this.#context.mcpReq.signal);
      });
      return isInputRequiredResult(result) ? result : withSession(result, this.#key.sessionId);
    } finally {
      this.#progress.stop();
    }
  }

  async #runToEnd(): Promise<CallToolResult | InputRequiredResult> {
    let result = await this.#run(this.#input);
    while (result.status === "paused") {
      const { pending } = result;
      let approvals: Approval[];
      try {
        this.#access.checkApproves();
        if (this.#serving.era === "modern") return this.#questions(pending);
        approvals = await this.#askEach(pending);
      } catch (error) {
        return this.#withFiles(notRunResult(pending, messageOf(error)));
      }
      result = await this.#run({ approvals });
    }
    return this.#withFiles(answerResult(result, outputSchemaOf(this.#serving.runner.agent)));
  }

  async #withFiles(result: CallToolResult): Promise<CallToolResult> {
    const { store } = this.#serving.runner;
    const [answered] = "approvals" in this.#input ? this.#input.approvals : [];
    const saved = answered ? await filesOfTurn(store, this.#key, answered.id) : this.#madeFiles;
    return { ...result, content: [...result.content, ...(await fileBlocks(store.artifacts, this.#key, saved))] };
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
    return questionsOf(pending, this.#key.sessionId);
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
