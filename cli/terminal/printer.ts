import { inert, type Style, styled } from "./text.js";

const SHOWN_LINES = 40;
const SHOWN_CHARACTERS = 4000;

/** Writes a transcript's streamed text, lines and blocks to stdout. */
export class Printer {
  /** What each line starts with. */
  indent = "";
  /** Whether the current line holds text that more may follow. */
  isStreaming = false;

  write(text: string): void {
    if (text === "") return;
    process.stdout.write(this.isStreaming ? inert(text) : this.#indented(inert(text)));
    this.isStreaming = true;
  }

  /** Finishes a line of streamed text. */
  endLine(): void {
    if (this.isStreaming) process.stdout.write("\n");
    this.isStreaming = false;
  }

  line(style: Style, text: string): void {
    this.endLine();
    process.stdout.write(`${styled(style, this.#indented(text))}\n`);
  }

  block(style: Style, text: string): void {
    const shown = shortened(inert(text).trimEnd());
    if (shown !== "") this.line(style, `  │ ${shown.replaceAll("\n", "\n  │ ")}`);
  }

  #indented(text: string): string {
    return this.indent + text.replaceAll("\n", `\n${this.indent}`);
  }
}

export function shortened(text: string): string {
  const kept = text.slice(0, SHOWN_CHARACTERS).split("\n").slice(0, SHOWN_LINES).join("\n");
  return kept.length === text.length ? text : `${kept} … (${text.length - kept.length} more characters)`;
}
