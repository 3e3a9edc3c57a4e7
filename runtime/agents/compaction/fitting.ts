import type { Content } from "../../core/content.js";
import type { AdkError } from "../../core/error.js";
import type { EventDraft } from "../../core/event.js";
import type { Llm } from "../../core/llm.js";
import type { History } from "../../session/history.js";
import { jsonBytes } from "../../session/shorten.js";
import type { AgentRun } from "../../turn/agent-run.js";
import { compact } from "../../values/json.js";
import { isRejection } from "../model-reply.js";
import type { RequestHead } from "../model-request.js";
import { plainerTrials } from "./plainer.js";
import { shrink } from "./shrink.js";
import { Summariser } from "./summary.js";
import { Trial } from "./trial.js";
import { BYTES_PER_TOKEN, weightOf } from "./weight.js";

/** The share of a known context at which a history is compacted, which leaves room for the reply and a poor estimate. */
const FULL = 0.8;
/** The share of the room that a compacted history takes, so that many steps pass before the next compaction. */
const COMPACTED = 0.5;
const MAX_OVERFLOWS = 8;

export interface FittingCall<Reply> {
  readonly model: Llm;
  readonly run: AgentRun;
  readonly head: RequestHead;
  readonly history: History;
  /** The agent's `limits.history`. */
  readonly limit: number | undefined;
  ask(contents: Content[], onAccepted?: () => Promise<void>): Promise<Reply>;
}

/**
 * Asks the model on ever shorter or plainer histories, until it takes one. `rejection` is its answer to the history
 * as it stands, if it has been asked. Only the compaction that works is recorded, so a request that can never work
 * costs the session nothing.
 */
export async function askFitting<Reply>(call: FittingCall<Reply>, rejection: AdkError | undefined): Promise<Reply> {
  const fitting = new Fitting(call);
  try {
    if (!rejection) await fitting.fitKnownContext();
    let first = rejection;
    for (let latest = rejection; ; ) {
      if (latest && !(await fitting.retreat(latest))) throw first;
      try {
        return await fitting.ask();
      } catch (error) {
        if (!isRejection(error)) throw error;
        latest = error;
        // An overflow that has been overcome is no longer the reason.
        if (first?.code !== error.code) first = error;
      }
    }
  } finally {
    await fitting.recordUsage();
  }
}

class Fitting<Reply> {
  readonly #call: FittingCall<Reply>;
  readonly #summariser: Summariser;
  #trial: Trial;
  /** The plainer histories that are left to try. */
  #plainer: Trial[] | undefined;
  #overflows = 0;

  constructor(call: FittingCall<Reply>) {
    const { history, limit, model, run, head } = call;
    this.#call = call;
    this.#summariser = new Summariser(model, run, head);
    this.#trial = new Trial(history.messages(limit), history.request);
  }

  ask(): Promise<Reply> {
    const { messages, steps, request } = this.#trial;
    const record = (): Promise<void> => {
      const draft = { actions: { compaction: { request, steps } }, usageMetadata: this.#summariser.takeUsage() };
      return this.#call.run.emit(compact<EventDraft>(draft));
    };
    return this.#call.ask(
      messages.map(({ content }) => content),
      steps.length > 0 ? record : undefined,
    );
  }

  /** Compacts a history that is likely to be too long, since some servers cut a long prompt without a word. */
  async fitKnownContext(): Promise<void> {
    const { model, history, limit, head } = this.#call;
    const context = model.contextTokens ?? Number.POSITIVE_INFINITY;
    const weight = this.#fixedWeight() + this.#trial.weight;
    let tokens = weight / BYTES_PER_TOKEN;
    const { measured } = history;
    if (measured && limit === undefined) {
      const since = this.#trial.messages.filter(({ source }) => source >= measured.source);
      tokens = Math.max(tokens, measured.tokens + weightOf(since) / BYTES_PER_TOKEN);
    }
    const allowed = Math.min(context * FULL, Math.max(context - (head.config.maxOutputTokens ?? 0), context / 2));
    const room = (weight * allowed) / tokens - this.#fixedWeight();
    if (tokens > allowed && room > 0) await this.#shrinkTo(room * COMPACTED);
  }

  /** Moves to the next history to try. Returns false when there is none. */
  async retreat({ code, tokens: { sent, limit } = {} }: AdkError): Promise<boolean> {
    if (code === "request_refused") {
      this.#plainer ??= plainerTrials(this.#trial);
      const next = this.#plainer.shift();
      this.#trial = next ?? this.#trial;
      return next !== undefined;
    }
    if (++this.#overflows > MAX_OVERFLOWS) return false;
    const [fixed, { weight }] = [this.#fixedWeight(), this.#trial];
    // With no word of the limit, each further overflow takes a longer stride.
    let room = weight / this.#overflows;
    if (limit) {
      const capacity = sent && sent > limit ? ((fixed + weight) * limit) / sent : limit * BYTES_PER_TOKEN;
      // The estimate is rough, so only a request that is far too large is given up without a try.
      if (fixed > 1.5 * capacity) return false;
      room = Math.min(room, capacity - fixed);
    }
    return this.#shrinkTo(room * COMPACTED);
  }

  /** A summary that led to no compaction was still paid for. */
  async recordUsage(): Promise<void> {
    const usageMetadata = this.#summariser.takeUsage();
    if (usageMetadata) await this.#call.run.emit({ usageMetadata });
  }

  async #shrinkTo(room: number): Promise<boolean> {
    const before = this.#trial;
    this.#trial = await shrink(before, room, this.#summariser);
    this.#plainer = undefined;
    return this.#trial !== before;
  }

  /** What no compaction can take from the request. */
  #fixedWeight(): number {
    const { messages, request } = this.#trial;
    return jsonBytes(this.#call.head) + weightOf(messages.filter(({ source }) => source === request));
  }
}
