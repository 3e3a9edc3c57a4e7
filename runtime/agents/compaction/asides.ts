import type { Content } from "../../core/content.js";
import type { AdkError } from "../../core/error.js";
import type { Llm, LlmRequest, LlmResponse, Usage } from "../../core/llm.js";
import { type ModelCallRecord, totalUsage } from "../../core/usage.js";
import type { AgentRun } from "../../turn/agent-run.js";
import { isRejection } from "../model/model-reply.js";
import { type RequestHead, reviewRequest } from "../model/model-request.js";
import { ReplyCollector } from "../model/reply-collector.js";

/** The model calls that a compaction makes for itself. Their replies are not published, and their usage is counted. */
export class Asides {
  readonly #model: Llm;
  readonly #run: AgentRun;
  readonly #head: RequestHead;
  readonly #calls: ModelCallRecord[] = [];

  constructor(model: Llm, run: AgentRun, head: RequestHead) {
    this.#model = model;
    this.#run = run;
    this.#head = head;
  }

  /** The agent's request on these messages, after its hooks. `undefined` when a hook keeps it from the model. */
  async prepare(contents: Content[]): Promise<LlmRequest | undefined> {
    const { request, replacement } = await reviewRequest(this.#run, this.#head, contents);
    return replacement ? undefined : request;
  }

  /** Gives the model's rejection in place of a reply. Any other failure fails the run. */
  async ask(request: LlmRequest): Promise<LlmResponse | AdkError> {
    const collector = new ReplyCollector(this.#model, this.#run, { publish: false, purpose: "compaction" });
    try {
      return await collector.read(request);
    } catch (error) {
      if (isRejection(error)) return error;
      throw error;
    } finally {
      if (collector.accepted || collector.usage) this.#calls.push(collector.record);
    }
  }

  /** Whether the model takes the agent's request on these messages. */
  async isTaken(contents: Content[]): Promise<boolean> {
    const request = await this.prepare(contents);
    const reply = request && (await this.ask(request));
    return !(reply instanceof Error) && reply?.finishReason !== "SAFETY";
  }

  /** What has been spent since this was last asked. */
  takeRecord(): ModelCallRecord | undefined {
    const calls = this.#calls.splice(0);
    return calls.length > 1 ? { ...calls.at(-1), usageMetadata: sumOf(calls) } : calls[0];
  }
}

function sumOf(calls: readonly ModelCallRecord[]): Usage {
  const counts: Record<string, number> = {};
  for (const { usageMetadata: { cost: _, ...own } = {} } of calls)
    for (const [key, count = 0] of Object.entries(own)) counts[key] = (counts[key] ?? 0) + count;
  const { modelCalls, cost } = totalUsage(calls);
  return { ...counts, modelCalls, ...(cost !== undefined && { cost }) };
}
