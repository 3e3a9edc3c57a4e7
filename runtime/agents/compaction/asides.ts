import type { Content } from "../../core/content.js";
import type { AdkError } from "../../core/error.js";
import type { Llm, LlmRequest, LlmResponse, Usage } from "../../core/llm.js";
import type { AgentRun } from "../../turn/agent-run.js";
import { isRejection, ReplyCollector } from "../model-reply.js";
import { type RequestHead, reviewRequest } from "../model-request.js";

/** The model calls that a compaction makes for itself. Their replies are not published, and their usage is counted. */
export class Asides {
  readonly #model: Llm;
  readonly #run: AgentRun;
  readonly #head: RequestHead;
  #usage: Usage | undefined;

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
    const collector = new ReplyCollector();
    try {
      return await collector.read(this.#model, request, this.#run, { publish: false });
    } catch (error) {
      if (isRejection(error)) return error;
      throw error;
    } finally {
      if (collector.usage) this.#usage = sumOf(this.#usage ?? {}, collector.usage);
    }
  }

  /** Whether the model takes the agent's request on these messages. */
  async isTaken(contents: Content[]): Promise<boolean> {
    const request = await this.prepare(contents);
    const reply = request && (await this.ask(request));
    return !(reply instanceof Error) && reply?.finishReason !== "SAFETY";
  }

  /** What has been spent since this was last asked. */
  takeUsage(): Usage | undefined {
    const usage = this.#usage;
    this.#usage = undefined;
    return usage;
  }
}

function sumOf(left: Usage, right: Usage): Usage {
  const keys = Object.keys({ ...left, ...right }) as (keyof Usage)[];
  return Object.fromEntries(keys.map((key) => [key, (left[key] ?? 0) + (right[key] ?? 0)]));
}
