import type { InnerCallRecord } from "../../runtime/core/event.js";
import type { Json } from "../../runtime/core/json.js";
import { counted, type Style } from "./text.js";

/** How many of one piece of code's calls are listed, beside those that wait, were approved or failed. */
const LISTED_CALLS = 10;
const NAMES_IN_A_COUNT = 5;
const VALUE_CHARACTERS = 100;
const ERROR_CHARACTERS = 400;

/** Decides which of the calls of one piece of code get a line, and counts the others. */
export class InnerCallList {
  readonly #listed = new Set<string>();
  /** How many calls of each name have ended without a line. */
  readonly #unlisted = new Map<string, number>();

  /** Whether the call is among the first few. */
  lists(id: string): boolean {
    if (this.#listed.size < LISTED_CALLS) this.#listed.add(id);
    return this.#listed.has(id);
  }

  count(name: string): void {
    this.#unlisted.set(name, (this.#unlisted.get(name) ?? 0) + 1);
  }

  /** One line for the calls that were counted since it was last asked, if there are any. */
  takeCount(): string | undefined {
    const counts = [...this.#unlisted].sort(([, a], [, b]) => b - a);
    this.#unlisted.clear();
    if (counts.length === 0) return undefined;
    const total = counts.reduce((sum, [, count]) => sum + count, 0);
    const names = counts.slice(0, NAMES_IN_A_COUNT).map(([name, count]) => `${name} ×${count}`);
    return `… ${counted(total, "more call")}: ${names.join(", ")}${counts.length > names.length ? ", …" : ""}`;
  }
}

/** One line for an inner call, with all that is known of it. `approved` is absent unless a person was asked. */
export function describeInner(record: InnerCallRecord, approved: boolean | undefined): [Style, string] {
  const { name, args, status, response, failure } = record;
  const call = Object.keys(args).length > 0 ? `→ ${name} ${brief(args)}` : `→ ${name}`;
  if (status === "running") return ["cyan", call];
  if (status === "waiting") return ["yellow", `${call} waits for approval`];
  if (approved === false) return ["yellow", `${call} was denied`];
  const ended = `${call}${approved ? " was approved" : ""} ←`;
  if (failure) return ["red", `${ended} ${brief(response, ERROR_CHARACTERS)}`];
  return [approved ? "green" : "dim", `${ended} ${brief(response)}`];
}

function brief(value: Json | undefined, characters = VALUE_CHARACTERS): string {
  const text = JSON.stringify(value ?? {});
  return text.length > characters ? `${text.slice(0, characters).replace(/\p{Cs}$/u, "")}…` : text;
}
