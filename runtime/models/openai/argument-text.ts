import { parseJson } from "../../values/json.js";

/** A call's arguments as JSON text that comes in fragments. Asking after each whether it is complete takes linear time. */
export class ArgumentText {
  text = "";
  #unread = "";
  #depth = 0;
  #isInString = false;
  #isEscaped = false;
  #hasClosed = false;
  /** Whether the text ends with the brace that first closed it. Only then is it worth parsing. */
  #mayBeComplete = false;

  constructor(text = "") {
    this.add(text);
  }

  add(more: string): void {
    this.text += more;
    this.#unread += more;
  }

  isComplete(): boolean {
    for (const character of this.#unread) this.#read(character);
    this.#unread = "";
    this.#mayBeComplete &&= parseJson(this.text) !== undefined;
    return this.#mayBeComplete;
  }

  #read(character: string): void {
    if (character > " ") this.#mayBeComplete = false;
    if (this.#isEscaped) this.#isEscaped = false;
    else if (character === '"') this.#isInString = !this.#isInString;
    else if (this.#isInString) this.#isEscaped = character === "\\";
    else if (character === "{") this.#depth++;
    else if (character === "}" && --this.#depth === 0) {
      this.#mayBeComplete = !this.#hasClosed;
      this.#hasClosed = true;
    }
  }
}
