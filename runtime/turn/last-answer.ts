import { textOf } from "../core/content.js";
import type { Answer } from "../core/context.js";
import { type Event, isAnswer } from "../core/event.js";

/** The latest text and the latest output among the answers of one part of a run. */
export class LastAnswer {
  value: Answer = { text: "", output: undefined };
  readonly #outer: LastAnswer | undefined;

  /** `earlier` holds the answers from before a pause. `outer` hears of each new answer too. */
  constructor(earlier: readonly Event[], isolationScope: string | undefined, outer?: LastAnswer) {
    this.#outer = outer;
    for (const event of earlier) if (event.isolationScope === isolationScope) this.note(event);
  }

  note(event: Event): void {
    if (!isAnswer(event)) return;
    this.#outer?.note(event);
    const { text, output } = this.value;
    this.value = {
      text: textOf(event.content) || text,
      output: event.output === undefined ? output : structuredClone(event.output),
    };
  }
}
