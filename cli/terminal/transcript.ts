import type { Spec } from "../../generator/ir.js";
import {
  type Content,
  type FunctionCall,
  type FunctionResponse,
  functionCallsOf,
  functionResponsesOf,
  mimeTypeOf,
  textOf,
} from "../../runtime/core/content.js";
import { type Event, type InnerCallRecord, USER } from "../../runtime/core/event.js";
import type { JsonObject } from "../../runtime/core/json.js";
import { savedFilesOf } from "../../runtime/sandbox/results/code-result.js";
import type { Approval } from "../../runtime/turn/plan-turn.js";
import { linkOf } from "../../runtime/values/artifact-link.js";
import { callOfScope } from "../../runtime/values/scopes.js";
import { describeInner, InnerCallList } from "./inner-calls.js";
import { Printer, shortened } from "./printer.js";
import { describeSaved } from "./saved-files.js";
import type { Style } from "./text.js";

/** Where the events of an agent are printed. Those of an agent that code has called lie beneath that code. */
interface Place {
  readonly indent: string;
  /** The id of the call that runs that code. */
  readonly code?: string;
  /** Set beneath a call that is only counted, where nothing is printed but failures and approvals. */
  readonly isQuiet: boolean;
}

/** One call of a sandbox. Its place is that of its inner calls. */
interface Cell extends Required<Place> {
  readonly title: string;
  readonly calls: InnerCallList;
}

const TOP: Place = { indent: "", isQuiet: false };
const STEP = "    ";

/** Prints one turn for a person: text as it streams, and calls and code as they happen. */
export class Transcript {
  readonly #spec: Pick<Spec, "agents" | "sandboxes">;
  readonly #approvals: ReadonlyMap<string, boolean>;
  readonly #printer = new Printer();
  readonly #cells = new Map<string, Cell>();
  /** By the id of the call that runs the agent. */
  readonly #places = new Map<string | undefined, Place>();
  #speaker: string | undefined;
  /** The code that a new indented line would seem to belong to. */
  #lastCode: string | undefined;

  constructor(spec: Pick<Spec, "agents" | "sandboxes">, approvals: readonly Approval[] = []) {
    this.#spec = spec;
    this.#approvals = new Map(approvals.map(({ id, approved }) => [id, approved]));
  }

  show(event: Event): void {
    const { actions, author, content, isolationScope } = event;
    const printer = this.#printer;
    const place = this.#places.get(isolationScope && callOfScope(isolationScope)) ?? TOP;
    const results = functionResponsesOf(content);
    for (const call of functionCallsOf(content)) this.#places.set(call.id, place);
    for (const record of actions.innerCalls ?? []) this.#inner(record, place);
    for (const { id } of results) this.#count(this.#cells.get(id));

    printer.indent = place.indent;
    if (actions.compaction) printer.line("dim", `  (the history of ${author} was compacted)`);
    for (const key of actions.stateConflicts ?? [])
      printer.line("yellow", `  concurrent changes to the state key ${key} clashed, and only one of them stands`);
    if (author === USER) return;
    if (content && !place.isQuiet) this.#content(event, content, place);
    for (const { url, title } of (!place.isQuiet && event.sources) || [])
      printer.line("dim", `  source: ${title ? `${title} ` : ""}${url}`.replaceAll("\n", " "));
    for (const result of place.isQuiet ? results : [])
      if (actions.failedCalls?.[result.id] || this.#approvals.has(result.id)) this.#result(result);
    const listed = new Set(results.flatMap(({ response }) => savedFilesOf(response)).map(({ name }) => name));
    for (const [name, version] of Object.entries(actions.artifactDelta))
      if (!listed.has(name)) printer.line("green", `  saved ${JSON.stringify(name)} (version ${version})`);
  }

  /** Prints what is still held back, when the turn ends in any way. */
  end(): void {
    for (const cell of this.#cells.values()) this.#count(cell);
    this.#printer.endLine();
  }

  #content({ author, partial, branch, isolationScope }: Event, content: Content, place: Place): void {
    const printer = this.#printer;
    // Branches and agent tools run side by side, so their text is shown whole.
    if (partial && (branch !== undefined || isolationScope !== undefined)) return;
    if (this.#spec.agents.size > 1 && author !== this.#speaker) printer.line("bold", `[${author}]`);
    this.#speaker = author;
    this.#lastCode = place.code;
    const text = textOf(content);
    // A request to correct an answer is the runtime's, and must not read as the agent's words.
    if (content.role === "user") printer.line("yellow", `  ${shortened(text)}`);
    else if (partial || !printer.isStreaming) printer.write(text);
    if (partial) return;
    printer.endLine();
    for (const part of content.parts) {
      if (part.functionCall) this.#call(part.functionCall, place);
      if (part.functionResponse) this.#result(part.functionResponse);
      // A link is to an image that its call has listed already.
      if (mimeTypeOf(part) && !linkOf(part)) printer.line("dim", `  (${mimeTypeOf(part)})`);
    }
  }

  #call({ id, name, args }: FunctionCall, place: Place): void {
    const { code, ...rest } = args;
    const isCode = this.#spec.sandboxes.has(name) && typeof code === "string";
    const shown = isCode ? rest : args;
    const suffix = Object.keys(shown).length > 0 ? ` ${shortened(JSON.stringify(shown))}` : "";
    this.#printer.line("cyan", `→ ${name}${suffix}`);
    this.#lastCode = isCode ? id : place.code;
    if (!isCode) return;
    this.#printer.block("cyan", code);
    this.#addCell(id, `${name}: ${code.trim().split("\n", 1)[0]?.slice(0, 60)}`, place);
  }

  #result({ name, response }: FunctionResponse): void {
    const printer = this.#printer;
    if (!this.#spec.sandboxes.has(name) || typeof response.status !== "string") {
      printer.line("error" in response ? "red" : "dim", `← ${name} ${shortened(JSON.stringify(response))}`);
    } else {
      const { status, stdout, stderr, output = null, outputText, durationMs }: JsonObject = response;
      printer.line(status === "success" ? "dim" : "red", `← ${name} ${status} in ${durationMs} ms`);
      printer.block("dim", String(stdout));
      printer.block("red", String(stderr));
      if (output !== null) printer.block("dim", String(outputText ?? JSON.stringify(output)));
    }
    for (const file of savedFilesOf(response)) printer.line("green", `  ${describeSaved(file)}`);
  }

  #addCell(code: string, title: string, { indent, isQuiet }: Place): Cell {
    const cell = { code, title, indent: indent + STEP, isQuiet, calls: new InnerCallList() };
    this.#cells.set(code, cell);
    return cell;
  }

  /** A call gets its line when it ends or waits. An agent also gets one when it starts, since its events follow. */
  #inner(record: InnerCallRecord, place: Place): void {
    const { id, name, within, status, failure } = record;
    const title = place.isQuiet ? "an agent's code" : "the code that waited";
    const cell = this.#cells.get(within) ?? this.#addCell(within, title, place);
    const approved = this.#approvals.get(id);
    const isListed = approved !== undefined || (!cell.isQuiet && cell.calls.lists(id));
    if (status === "running") {
      if (!this.#spec.agents.has(name)) return;
      this.#places.set(id, { code: within, indent: cell.indent + STEP, isQuiet: !isListed });
      this.#speaker = undefined;
    }
    if (status === "waiting") this.#count(cell);
    if (isListed || failure || status === "waiting") this.#lineIn(cell, ...describeInner(record, approved));
    else if (status === "ended" && !cell.isQuiet) cell.calls.count(name);
  }

  #count(cell: Cell | undefined): void {
    const count = cell?.calls.takeCount();
    if (cell && count) this.#lineIn(cell, "dim", count);
  }

  #lineIn(cell: Cell, style: Style, text: string): void {
    this.#printer.indent = cell.indent;
    if (this.#lastCode !== cell.code) this.#printer.line("dim", `(in ${cell.title})`);
    this.#lastCode = cell.code;
    this.#printer.line(style, text);
  }
}
