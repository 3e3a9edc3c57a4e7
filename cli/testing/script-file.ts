import { closeSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Event } from "../../runtime/core/event.js";
import { CommandError } from "../exit.js";
import { notice } from "../terminal/text.js";
import { scriptOf } from "./recording.js";
import { yamlText } from "./yaml-edit.js";

/** A new script file. It is claimed before any model is called, so that no conversation is held in vain. */
export class ScriptFile {
  readonly #path: string;
  readonly #events: Event[] = [];
  #isEmpty = true;

  constructor(path: string) {
    this.#path = path;
    mkdirSync(dirname(path), { recursive: true });
    try {
      closeSync(openSync(path, "wx"));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      throw new CommandError(`${path} exists, and --record overwrites no file`);
    }
  }

  add(event: Event): void {
    if (!event.partial) this.#events.push(event);
  }

  /** Writes the replies so far. */
  save(): void {
    const script = scriptOf(this.#events);
    this.#isEmpty = Object.keys(script).length === 0;
    if (!this.#isEmpty) writeFileSync(this.#path, yamlText(script));
  }

  close(): void {
    if (this.#isEmpty) rmSync(this.#path, { force: true });
    notice(
      this.#isEmpty ? "Nothing was recorded." : `Recorded the model's replies; replay them with --script ${this.#path}`,
    );
  }
}
