import { isDeepStrictEqual } from "node:util";
import type { Event } from "adk-gen";
import type { Customer } from "./customer.js";
import { CALLS, IDEMPOTENT } from "./project.js";
import type { Effect } from "./world.js";

/** What is wrong with a run that is over, by its log, by what its customer saw and by what reached the world. */
export function faultsOf(customer: Customer, events: readonly Event[], effects: readonly Effect[]): string[] {
  const { status, seen, answers } = customer;
  if (status !== "done") return [`it is ${status}: ${events.at(-1)?.errorMessage}`];
  const faults: string[] = [];
  const messages = events.filter(({ author, content }) => author === "user" && content?.parts[0]?.text);
  if (messages.length !== 1) faults.push(`its message is stored ${messages.length} times`);
  const sent = events.filter(({ author }) => author !== "user").map(({ id }) => id);
  if (!isDeepStrictEqual(seen, sent)) faults.push(`its follower saw ${seen.length} events, and not its ${sent.length}`);

  const calls = events
    .flatMap(({ content }) => content?.parts.flatMap(({ functionCall }) => functionCall ?? []) ?? [])
    .filter(({ name }) => name !== "adk_request_confirmation" && name !== "expert");
  const made = calls.map(({ name, args }) => `${name} ${args.task ?? ""}`).sort();
  if (!isDeepStrictEqual(made, CALLS)) faults.push(`its calls are ${made.join(", ")}`);
  if (effects.some(({ callId }) => !calls.some(({ id }) => id === callId)))
    faults.push("a call ran that is not in its log");

  const failures = failuresIn(events);
  for (const { id, name, args } of calls) {
    const times = effects.filter(({ callId }) => callId === id).length;
    const isAllowed = name !== "pay" || answers.get(String(args.task)) === true;
    if (!isRight(name, isAllowed, failures[id], times))
      faults.push(`${name} ${args.task} ran ${times} times; allowed: ${isAllowed}; failure: ${failures[id]}`);
  }
  return faults;
}

/** Why each failed call failed, by its id. */
export function failuresIn(events: readonly Event[]): Record<string, string> {
  return Object.assign({}, ...events.map((event) => Object(event).customMetadata?.failedCalls));
}

function isRight(name: string, isAllowed: boolean, failure: string | undefined, times: number): boolean {
  if (!isAllowed) return failure === "not_run" && times === 0;
  if (IDEMPOTENT.includes(name)) return failure === undefined && times >= 1;
  return failure === "lost" ? times <= 1 : failure === undefined && times === 1;
}
