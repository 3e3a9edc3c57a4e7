import type { Content } from "../../core/content.js";
import { AdkError } from "../../core/error.js";
import type { Llm } from "../../core/llm.js";
import type { History } from "../../session/history/history.js";
import { jsonBytes } from "../../session/history/shorten.js";
import type { AgentRun } from "../../turn/agent-run.js";
import { artifactText } from "../../values/media.js";
import { isRejection } from "../model/model-reply.js";
import type { RequestHead } from "../model/model-request.js";
import { Asides } from "./asides.js";
import { plainerTrials } from "./plainer.js";
import { shrink } from "./shrink.js";
import { Trial } from "./trial.js";
import { BYTES_PER_TOKEN, weightOf, weightOfText } from "./weight.js";

/** The share of a known context at which a history is compacted, which leaves room for the reply and a poor estimate. */
const FULL = 0.8;
/** The share of the room that a compacted history takes, so that many steps pass before the next compaction. */
const COMPACTED = 0.5;
/** A weight is a rough estimate, so only a request that is this many times too large is given up without a try. */
const HOPELESS = 1.5;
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
 * as it stands, if it has been asked. A compaction that the model rejects is not recorded, so a request that can never
 * work takes nothing from the history.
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
        if (!isRejection(error)) {
          await fitting.keepWhatWasNeeded();
          throw error;
        }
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
  readonly #asides: Asides;
  #trial: Trial;
  #recorded: Trial | undefined;
  /** The plainer histories that are left to try. */
  #plainer: AsyncGenerator<Trial, undefined> | undefined;
  #overflows = 0;
  #refusals = 0;

  constructor(call: FittingCall<Reply>) {
    const { history, limit, model, run, head } = call;
    this.#call = call;
    this.#asides = new Asides(model, run, head);
    this.#trial = new Trial(history.messages(limit), history);
  }

  ask(): Promise<Reply> {
    const contents = this.#trial.messages.map(({ content }) => content);
    return this.#call.ask(contents, () => this.#record());
  }

  /** Compacts a history that is likely to be too long, since some servers cut a long prompt without a word. */
  async fitKnownContext(): Promise<void> {
    const { model, history, limit, head } = this.#call;
    const context = model.contextTokens ?? Number.POSITIVE_INFINITY;
    const fixed = this.#fixedWeight();
    const weight = fixed + this.#trial.weight;
    let tokens = weight / BYTES_PER_TOKEN;
    const { measured } = history;
    if (measured && limit === undefined) {
      const since = this.#trial.messages.filter(({ source }) => source >= measured.source);
      tokens = Math.max(tokens, measured.tokens + weightOf(since) / BYTES_PER_TOKEN);
    }
    const capacity = (weight * context) / tokens;
    if (fixed > capacity) this.#refuseIfTooLong(context);
    const forReply = Math.max(1 - FULL, Math.min((head.config.maxOutputTokens ?? 0) / context, 0.5)) * capacity;
    // A large instruction or message shares what is left with the reply, or else each step would need a compaction.
    const room = Math.max(capacity - forReply - fixed, (capacity - fixed) / 2, 0);
    if (this.#trial.weight > room) await this.#shrinkTo(room * COMPACTED);
  }

  /** Moves to the next history to try. Returns false when there is none. */
  retreat({ code, tokens }: AdkError): Promise<boolean> {
    return code === "request_refused" ? this.#retreatFromRefusal() : this.#retreatFromOverflow(tokens);
  }

  /** A history that was too long will be so again, so its summary is kept when the call fails for some other reason. */
  async keepWhatWasNeeded(): Promise<void> {
    if (!this.#plainer) await this.#record();
  }

  /** A call that led to no compaction was still paid for. */
  async recordUsage(): Promise<void> {
    const record = this.#asides.takeRecord();
    if (record) await this.#call.run.emit(record);
  }

  /** The history is blamed only when it is refused both before and after a request without it has been taken. */
  async #retreatFromRefusal(): Promise<boolean> {
    if (++this.#refusals === 1) return this.#trial.weight > 0 && this.#asides.isTaken(this.#request());
    this.#plainer ??= plainerTrials(this.#trial, this.#asides);
    const { value: next } = await this.#plainer.next();
    this.#trial = next ?? this.#trial;
    return next !== undefined;
  }

  async #retreatFromOverflow({ sent, limit }: AdkError["tokens"] = {}): Promise<boolean> {
    const [fixed, { weight }] = [this.#fixedWeight(), this.#trial];
    if (++this.#overflows > MAX_OVERFLOWS || weight === 0) return false;
    // With no word of the limit, each further overflow takes a longer stride.
    let room = weight / this.#overflows;
    if (limit) {
      const capacity = sent && sent > limit ? ((fixed + weight) * limit) / sent : limit * BYTES_PER_TOKEN;
      if (fixed > HOPELESS * capacity) return false;
      room = Math.min(room, capacity - fixed);
    } else if (this.#overflows === 1 && fixed > HOPELESS * weight && !(await this.#asides.isTaken(this.#request()))) {
      return false;
    }
    return this.#shrinkTo(room * COMPACTED);
  }

  /** Few texts have more than four bytes to a token, so a request of this size would be cut whatever it says. */
  #refuseIfTooLong(context: number): void {
    const texts = this.#request().flatMap(({ parts }) => parts.flatMap((part) => artifactText(part) ?? []));
    const sent = Math.floor(jsonBytes([this.#call.head, texts]) / BYTES_PER_TOKEN);
    if (sent <= context) return;
    const message = `the message, instruction and tools take about ${sent} tokens, and ${this.#call.model.name} takes ${context}`;
    throw new AdkError("model", message, { code: "context_overflow", tokens: { sent, limit: context } });
  }

  async #shrinkTo(room: number): Promise<boolean> {
    const before = this.#trial;
    this.#trial = await shrink(before, room, this.#asides);
    if (this.#plainer) this.#plainer = plainerTrials(this.#trial, this.#asides);
    return this.#trial !== before;
  }

  async #record(): Promise<void> {
    const { steps, request } = this.#trial;
    if (steps.length === 0 || this.#recorded === this.#trial) return;
    this.#recorded = this.#trial;
    await this.#call.run.emit({ actions: { compaction: { request, steps } }, ...this.#asides.takeRecord() });
  }

  #request(): Content[] {
    const { messages, request } = this.#trial;
    return messages.flatMap(({ content, source }) => (source === request ? content : []));
  }

  /** What no compaction can take from the request. */
  #fixedWeight(): number {
    const { messages, request } = this.#trial;
    return (
      weightOfText(JSON.stringify(this.#call.head)) + weightOf(messages.filter(({ source }) => source === request))
    );
  }
}
