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
import { failureIdOf, isRefusal, messageOf } from "../../core/error.js";
import type { PendingCall } from "../../core/event.js";
import type { SessionKey } from "../../core/store.js";
import type { Runner } from "../../runner.js";
import type { Approval } from "../../turn/plan-turn.js";
import { agentsFrom } from "../../turn/reachable.js";
import type { RunResult } from "../../turn/run-turn.js";
import { describeFailure } from "../../values/redaction.js";
import type { Access } from "../access.js";
import { failureOf, HttpError } from "../failure.js";
import { filesMadeBy, type SavedVersion } from "../made-files.js";
import type { Service } from "../service.js";
import { type Ask, approvalsOf, questionOf, questionsOf, showsForms } from "./approval.js";
import { REFUSED } from "./errors.js";
import { fileBlocks, filesOfTurn } from "./files.js";
import { outputSchemaOf } from "./output-schema.js";
import { Progress } from "./progress.js";
import { answerResult, errorResult, withSession } from "./results.js";

/** Who is served, and what their transport adds. */
export interface Serving {
  readonly service: Service;
  readonly runner: Runner;
  readonly access: Access;
  readonly userId: string;
  /** `modern` is 2026-07-28 and later. */
  readonly era: "legacy" | "modern";
  /** How to ask a legacy client within this call, if it shows forms. */
  askWithin(context: ServerContext): Ask | undefined;
  /** Told when admission turns a call away. */
  onRefused?(refusal: HttpError): void;
}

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
      const result = await this.#runToEnd().catch((error: unknown) => this.#failed(error));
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
        return this.#withFiles(notRun(pending, messageOf(error)));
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

  /** A request that is at fault or is turned away gets JSON-RPC's error, and a run that fails gets the tool's. */
  #failed(error: unknown): CallToolResult {
    const { service, runner, onRefused } = this.#serving;
    if (error instanceof HttpError && error.status !== 404) {
      onRefused?.(error);
      throw new ProtocolError(REFUSED, error.message);
    }
    if (error instanceof HttpError || isRefusal(error))
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, error.message);
    const { message } = failureOf(error, this.#context.mcpReq.signal, service.onError);
    if (this.#access.caller || failureIdOf(error) === undefined) return errorResult(message);
    // These are the words of the session's last event, which the operator may read.
    const agents = [...agentsFrom(runner.agent, ({ subAgents }) => subAgents).values()];
    const secrets = agents.flatMap((agent) => agent.secrets?.() ?? []);
    return errorResult(`the run failed: ${describeFailure(error, secrets)}`);
  }
}

/** The calls are left waiting, and the session's next message denies them. */
function notRun(pending: readonly PendingCall[], why: string): CallToolResult {
  const names = [...new Set(pending.map(({ name }) => name))].join(", ");
  return errorResult(
    `The agent stopped before calling ${names}, which did not run. That needs a person's approval, but ${why}. ` +
      "No message or argument can approve it.",
  );
}
