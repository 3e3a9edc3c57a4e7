import type { CompactionStep } from "../../core/event.js";
import { applyStep, type Message } from "../../session/history/compaction.js";
import type { History } from "../../session/history/history.js";
import { jsonEquals } from "../../values/json.js";
import { weightOf } from "./weight.js";

/** A history after some steps of a compaction that is not recorded yet. It never changes. */
export class Trial {
  constructor(
    readonly messages: readonly Message[],
    readonly history: History,
    readonly steps: readonly CompactionStep[] = [],
  ) {}

  /** The source of the message that is being answered, which no step changes. */
  get request(): number {
    return this.history.request;
  }

  /** The weight of all but the request. */
  get weight(): number {
    return this.weightFrom(0);
  }

  weightFrom(index: number): number {
    return weightOf(this.messages.slice(index).filter(({ source }) => source !== this.request));
  }

  /** The range of events behind the messages from one index up to another. */
  range(start: number, end: number = this.messages.length): Pick<CompactionStep, "from" | "before"> {
    const from = this.messages[start]?.source ?? 0;
    return { from, before: end > start ? (this.messages[end - 1]?.source ?? 0) + 1 : from };
  }

  /** Whether a range may end before this message. A call is never parted from its results, nor an event's messages. */
  canPartAt(index: number): boolean {
    const [previous, message] = [this.messages[index - 1], this.messages[index]];
    return message !== undefined && message.content.role !== "tool" && message.source !== previous?.source;
  }

  /** The last place at or before `index` where a range may end. */
  partingBefore(index: number): number {
    let at = Math.min(index, this.messages.length - 1);
    while (at > 0 && !this.canPartAt(at)) at--;
    return Math.max(at, 0);
  }

  /** This same trial, when the step would change nothing. */
  with(step: CompactionStep): Trial {
    const next = new Trial(applyStep(this.messages, step, this.request), this.history, [...this.steps, step]);
    return next.readsAs(this) ? this : next;
  }

  /** Whether a model would be sent the same for both. */
  readsAs({ messages }: Trial): boolean {
    return jsonEquals(messages, this.messages);
  }
}
