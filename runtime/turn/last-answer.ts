import { textOf } from "../core/content.js";
import type { Answer } from "../core/context.js";
import { type Event, isAnswer } from "../core/event.js";
import type { Json } from "../core/json.js";
import { jsonEquals } from "../values/json.js";

/** What one part of a run has come to: its latest text, and the value of its last step or else its latest output. */
export class LastAnswer {
  readonly #outer: LastAnswer | undefined;
  #text = "";
  #isTextOutput = false;
  #output: Json | undefined;
  /** What a Standard Schema made of the latest output. */
  #parsed: unknown;
  /** Set while a call or a map is the last thing that was done. */
  #stepValue: Json | undefined;

  /** `earlier` holds the events from before a pause. `outer` hears of each new one too. */
  constructor(earlier: readonly Event[], isolationScope: string | undefined, outer?: LastAnswer) {
    this.#outer = outer;
    for (const event of earlier) if (event.isolationScope === isolationScope) this.note(event);
  }

  get value(): Answer {
    const output = this.#stepValue === undefined ? this.#output : this.#stepValue;
    return { text: this.#text, output: typeof output === "object" ? structuredClone(output) : output };
  }

  /** As `value`, but with an output as its schema parsed it, which need not be JSON. */
  get parsed(): Answer<unknown> {
    const isParsed = this.#stepValue === undefined && this.#parsed !== undefined;
    return isParsed ? { text: this.#text, output: this.#parsed } : this.value;
  }

  /** Does nothing if a parallel branch has given another output since. */
  noteParsed(output: Json, parsed: unknown): void {
    this.#outer?.noteParsed(output, parsed);
    if (jsonEquals(this.#output, output)) this.#parsed = parsed;
  }

  /** What the run gives as an item of a map, or as a tool. */
  get result(): Json {
    const { text, output } = this.value;
    return output === undefined ? text : output;
  }

  /** The value of the last step, if there are no plain words to stand as the answer. */
  get unsaid(): Json | undefined {
    return this.#text === "" || this.#isTextOutput ? this.#stepValue : undefined;
  }

  note(event: Event): void {
    const { content, output, actions } = event;
    this.#outer?.note(event);
    if (actions.givesValue) this.#stepValue = output;
    else if ((content && !actions.isAfterword) || actions.mapStart) this.#stepValue = undefined;
    if (!isAnswer(event)) return;
    if (output !== undefined && !actions.givesValue) [this.#output, this.#parsed] = [output, undefined];
    const text = textOf(content);
    if (text === "") return;
    this.#text = text;
    this.#isTextOutput = output !== undefined;
  }
}
