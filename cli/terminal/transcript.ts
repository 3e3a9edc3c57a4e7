import { type FunctionCall, type FunctionResponse, mimeTypeOf, textOf } from "../../runtime/core/content.js";
import { type Event, USER } from "../../runtime/core/event.js";
import type { JsonObject } from "../../runtime/core/json.js";
import { linkOf } from "../../runtime/values/artifact-link.js";
import { describeSaved, savedFilesOf } from "./saved-files.js";
import { inert, type Style, styled } from "./text.js";

const SHOWN_LINES = 40;
const SHOWN_CHARACTERS = 4000;

/** Prints a run for a person: text as it streams, and calls and Python as they happen. */
export class Transcript {
  readonly #sandboxes: ReadonlySet<string>;
  readonly #namesSpeakers: boolean;
  #speaker: string | undefined;
  /** Whether the current line holds streamed text. */
  #streaming = false;

  constructor(sandboxes: Iterable<string>, namesSpeakers: boolean) {
    this.#sandboxes = new Set(sandboxes);
    this.#namesSpeakers = namesSpeakers;
  }

  show(event: Event): void {
    const { content, author, partial, branch, isolationScope } = event;
    // Branches and agent tools run side by side, so their text is shown whole.
    const aside = branch !== undefined || isolationScope !== undefined;
    if (event.actions.compaction) this.#line("dim", `  (the history of ${author} was compacted)`);
    for (const key of event.actions.stateConflicts ?? [])
      this.#line("yellow", `  concurrent changes to the state key ${key} clashed, and only one of them stands`);
    if (!content || author === USER || (partial && aside)) return;
    if (this.#namesSpeakers && author !== this.#speaker) this.#line("bold", `[${author}]`);
    this.#speaker = author;
    const text = textOf(content);
    // A request to correct an answer is the runtime's, and must not read as the agent's words.
    if (content.role === "user") this.#line("yellow", `  ${shortened(text)}`);
    else if (partial || !this.#streaming) this.#write(text);
    if (partial) return;
    this.end();
    const listed = new Set<string>();
    for (const part of content.parts) {
      if (part.functionCall) this.#call(part.functionCall);
      if (part.functionResponse) this.#result(part.functionResponse, listed);
      // A link is to an image that its call has listed already.
      if (mimeTypeOf(part) && !linkOf(part)) this.#line("dim", `  (${mimeTypeOf(part)})`);
    }
    for (const [name, version] of Object.entries(event.actions.artifactDelta))
      if (!listed.has(name)) this.#line("green", `  saved ${JSON.stringify(name)} (version ${version})`);
  }

  /** Finishes a line of streamed text. */
  end(): void {
    if (this.#streaming) process.stdout.write("\n");
    this.#streaming = false;
  }

  #write(text: string): void {
    process.stdout.write(inert(text));
    this.#streaming ||= text !== "";
  }

  #call({ name, args }: FunctionCall): void {
    const { code, ...rest } = args;
    const isPython = this.#sandboxes.has(name) && typeof code === "string";
    const shown = isPython ? rest : args;
    this.#line("cyan", `→ ${name}${Object.keys(shown).length > 0 ? ` ${shortened(JSON.stringify(shown))}` : ""}`);
    if (isPython) this.#block("cyan", code);
  }

  /** Adds the names of the files that it shows to `listed`. */
  #result({ name, response }: FunctionResponse, listed: Set<string>): void {
    if (!this.#sandboxes.has(name) || typeof response.status !== "string") {
      this.#line("error" in response ? "red" : "dim", `← ${name} ${shortened(JSON.stringify(response))}`);
      return;
    }
    const { status, stdout, stderr, output = null, durationMs }: JsonObject = response;
    this.#line(status === "success" ? "dim" : "red", `← ${name} ${status} in ${durationMs} ms`);
    this.#block("dim", String(stdout));
    this.#block("red", String(stderr));
    if (output !== null) this.#block("dim", JSON.stringify(output));
    for (const file of savedFilesOf(response)) {
      this.#line("green", `  ${describeSaved(file)}`);
      listed.add(file.name);
    }
  }

  #block(style: Style, text: string): void {
    const shown = shortened(inert(text).trimEnd());
    if (shown !== "") this.#line(style, `  │ ${shown.replaceAll("\n", "\n  │ ")}`);
  }

  #line(style: Style, text: string): void {
    this.end();
    process.stdout.write(`${styled(style, text)}\n`);
  }
}

function shortened(text: string): string {
  const kept = text.slice(0, SHOWN_CHARACTERS).split("\n").slice(0, SHOWN_LINES).join("\n");
  return kept.length === text.length ? text : `${kept} … (${text.length - kept.length} more characters)`;
}
