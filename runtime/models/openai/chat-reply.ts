import type { FinishReason, LlmResponse, ModelPart, Usage } from "../../core/llm.js";
import { compact } from "../../values/json.js";
import type { Origin } from "../adapter.js";
import { RequestFailure } from "../failures/failure.js";
import { reportedFailure } from "../failures/reported-failure.js";
import type { ReplyReader } from "../reply/read-reply.js";
import { textPiece } from "../request/conversion.js";
import { type CallDelta, ChatCalls } from "./chat-calls.js";
import { ChatReasoning, type ReasoningDelta } from "./chat-reasoning.js";
import { ThinkTags } from "./think-tags.js";
import { type ReportedUsage, usageOf } from "./usage.js";

/** Mistral and Databricks send content as blocks, and a block of reasoning holds further blocks. */
type Blocks = string | Block | readonly (string | Block)[] | null | undefined;

interface Block {
  readonly type?: string;
  readonly text?: string;
  readonly refusal?: string;
  readonly thinking?: Blocks;
  readonly summary?: Blocks;
}

interface Delta extends ReasoningDelta {
  readonly content?: Blocks;
  readonly refusal?: string | null;
  readonly tool_calls?: readonly CallDelta[] | null;
  readonly function_call?: CallDelta["function"];
}

/** A completion or a chunk of one, as the compatible servers really send it. */
interface Chunk {
  readonly id?: string;
  readonly model?: string;
  readonly usage?: ReportedUsage | null;
  readonly x_groq?: { readonly usage?: ReportedUsage; readonly error?: unknown };
  readonly choices?: readonly {
    readonly index?: number;
    readonly delta?: Delta | null;
    readonly message?: Delta | null;
    readonly finish_reason?: string | null;
    readonly native_finish_reason?: string | null;
    readonly usage?: ReportedUsage | null;
    readonly error?: unknown;
  }[];
}

/** A reason that is not listed is no finished answer. */
const FINISH_REASONS: readonly (readonly [RegExp, FinishReason])[] = [
  [/malformed_|unexpected_tool_call/i, "MALFORMED_FUNCTION_CALL"],
  [/^(stop(_sequence|_token)?|eos(_token)?|end(_turn)?|completed?|(tool|function)_(calls?|use))$/i, "STOP"],
  [/length|max_(output_)?tokens|context_window/i, "MAX_TOKENS"],
  [/filter|safety|sensitive|refusal|guardrail|recitation|prohibited|toxic/i, "SAFETY"],
];
/** Some gateways write these where they mean that the reply goes on. */
const NO_REASON = /^(null|none|(finish_reason_)?unspecified)$/i;
const PROMISES_CALLS = /^(tool|function)_/i;
const SERVER_FAULT = /^(error|network_error|insufficient_system_resource)$/i;

/** Gathers one reply. Its calls are known only at the end, and from what arrived, whatever the finish reason claims. */
export class ChatReply implements ReplyReader<Chunk, Chunk> {
  readonly pieces: LlmResponse[] = [];
  readonly #origin: Origin;
  readonly #meansItsReason: boolean;
  readonly #text = new ThinkTags(this.pieces);
  readonly #reasoning = new ChatReasoning();
  readonly #calls = new ChatCalls();
  #refusal = "";
  #hasMessage = false;
  #reason: string | undefined;
  #usage: ReportedUsage | undefined;
  #id: string | undefined;
  #model: string | undefined;

  /** Without `meansItsReason`, text is used as the answer even if the finish reason promises calls, as vLLM's may. */
  constructor(origin: Origin, meansItsReason = false) {
    this.#meansItsReason = meansItsReason;
    this.#origin = origin;
  }

  addWhole(completion: Chunk): void {
    this.addEvent(completion);
  }

  addEvent({ id, model, usage, x_groq: groq, choices }: Chunk): void {
    const choice = choices?.[0];
    this.#id ||= id;
    this.#model ||= model;
    this.#usage = usage ?? groq?.usage ?? choice?.usage ?? this.#usage;
    if (choice?.error || groq?.error) throw reportedFailure(choice?.error ?? groq?.error);
    if (!choice) {
      // The usage comes alone only after the reply, so it ends one that has no finish reason.
      if (usage && this.#hasMessage) this.#reason ??= "stop";
      return;
    }
    // A stream's last chunk may repeat the whole message.
    if (choice.delta) this.#add(choice.delta, false);
    else if (choice.message && !this.#hasMessage) this.#add(choice.message, true);
    const { finish_reason: reason, native_finish_reason: native } = choice;
    // A later "stop" does not undo a cut.
    if (reason && !NO_REASON.test(reason) && finishReasonOf(this.#reason) === "STOP")
      this.#reason = finishReasonOf(native) === "MALFORMED_FUNCTION_CALL" ? (native ?? reason) : reason;
  }

  usage(): Usage | undefined {
    return this.#usage && usageOf(this.#usage);
  }

  response(hasEnded: boolean): LlmResponse | undefined {
    const reason = this.#reason;
    if (reason === undefined && !(hasEnded && this.#hasMessage)) return undefined;
    if (SERVER_FAULT.test(reason ?? ""))
      throw new RequestFailure({ kind: "transient", message: `the server ended the reply for the reason ${reason}` });
    const { thought, answer } = this.#text.end();
    const { text: reasoning, kept } = this.#reasoning;
    const replay = Object.keys(kept).length > 0 && { replay: { ...this.#origin, data: kept } };
    const calls = this.#calls.parts(this.#origin);
    const parts: ModelPart[] = [
      ...(replay || reasoning || thought ? [{ text: reasoning || thought, thought: true, ...replay }] : []),
      ...(answer ? [{ text: answer }] : []),
      ...calls,
    ];
    const lacksCalls =
      calls.length === 0 && PROMISES_CALLS.test(reason ?? "") && (this.#meansItsReason || !answer.trim());
    const finishReason = this.#refusal ? "SAFETY" : lacksCalls ? "MALFORMED_FUNCTION_CALL" : finishReasonOf(reason);
    return compact<LlmResponse>({
      content: { role: "model", parts },
      finishReason,
      finishMessage: this.#refusal ? `it refused: ${this.#refusal}` : finishReason === "STOP" ? undefined : reason,
      usage: this.usage(),
      responseId: this.#id || undefined,
      modelVersion: this.#model || undefined,
      turnComplete: true,
    });
  }

  #add(delta: Delta, isWhole: boolean): void {
    this.#hasMessage = true;
    const thought = this.#reasoning.add(delta, isWhole);
    if (thought) this.pieces.push(textPiece(thought, true));
    this.#addContent(delta.content, false);
    this.#refusal += delta.refusal ?? "";
    if (delta.tool_calls?.length) for (const call of delta.tool_calls) this.#calls.add(call, isWhole);
    else if (delta.function_call) this.#calls.add({ function: delta.function_call }, isWhole);
  }

  #addContent(content: Blocks, isThought: boolean): void {
    if (!content) return;
    if (typeof content !== "object") {
      if (!isThought) this.#text.add(String(content));
      else {
        this.#reasoning.text += content;
        this.pieces.push(textPiece(content, true));
      }
    } else if (Array.isArray(content)) for (const block of content) this.#addContent(block, isThought);
    else {
      const { type = "", text, thinking, summary, refusal = "" } = content as Block;
      this.#refusal += refusal ?? "";
      this.#addContent(thinking ?? summary ?? text, isThought || /thinking|reasoning/.test(type));
    }
  }
}

function finishReasonOf(reason: string | null | undefined): FinishReason {
  return reason ? (FINISH_REASONS.find(([pattern]) => pattern.test(reason))?.[1] ?? "OTHER") : "STOP";
}
