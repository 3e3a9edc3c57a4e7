import type { Agent } from "../../core/agent.js";
import { type FunctionCall, functionCallsOf, functionResponsesOf } from "../../core/content.js";
import type { CallFailure, Event } from "../../core/event.js";
import type { JsonObject } from "../../core/json.js";
import { isShared } from "../../core/state.js";
import type { Tool } from "../../core/tool.js";
import { brief } from "../history/inner-account.js";
import { shortenText } from "../history/shorten.js";
import type { ArtifactChanges } from "./artifact-changes.js";

const LIST_BYTES = 8 * 2 ** 10;

/** A call of a model's, or of its code's. */
interface MadeCall extends FunctionCall {
  /** Known only for a tool that the agent lists itself. */
  readonly tool?: Tool | undefined;
  readonly response?: JsonObject | undefined;
  readonly failure?: CallFailure | undefined;
}

/** Tells a model what these events have done that a rewind cannot undo. With nothing to tell, there is no note. */
export function noteOn(
  taken: readonly Event[],
  artifacts: ArtifactChanges,
  agents: ReadonlyMap<string, Agent>,
): string | undefined {
  const approved = new Map(taken.flatMap(({ actions }) => Object.entries(actions.toolConfirmations ?? {})));
  const started = new Set(taken.flatMap(({ longRunningToolIds = [] }) => longRunningToolIds));
  const asked = new Set(taken.flatMap(({ actions }) => Object.keys(actions.requestedToolConfirmations ?? {})));
  const calls = callsIn(taken, agents).filter(
    ({ id, failure }) => failure !== "not_run" && (!asked.has(id) || approved.get(id)),
  );
  // A tool with a rule for approval acts on the world, even in a call that the rule lets through.
  const acting = calls.filter(({ id, tool }) => approved.get(id) || started.has(id) || tool?.needsApproval);
  const mounts = calls
    .flatMap(({ tool }) => tool?.sandbox?.mounts ?? [])
    .filter(({ access }) => access !== "read-only");
  const keys = taken.flatMap(({ actions }) => Object.keys(actions.stateDelta)).filter(isShared);
  const lines = [
    ...line("These calls were made, so do not repeat them unless you are asked to do it once more", acting.map(told)),
    ...line("These state keys keep their new values", [...new Set(keys)]),
    ...line("These artifacts keep their changes", [...artifacts.shared]),
    ...line("These artifacts were deleted, and are not back", [...artifacts.deleted]),
    ...line("Whatever code wrote in these folders is still there", [...new Set(mounts.map(({ path }) => path))]),
  ];
  if (lines.length === 0) return undefined;
  return `[Some turns were taken back here, but not all that they did could be undone.\n${lines.join("\n")}]`;
}

function callsIn(events: readonly Event[], agents: ReadonlyMap<string, Agent>): MadeCall[] {
  const calls = new Map<string, MadeCall>();
  for (const { author, content, actions } of events) {
    const tools = agents.get(author)?.knownTools;
    for (const call of functionCallsOf(content))
      calls.set(call.id, { ...call, tool: tools?.find(({ name }) => name === call.name) });
    for (const { id, response } of functionResponsesOf(content)) {
      const call = calls.get(id);
      if (call) calls.set(id, { ...call, response, failure: actions.failedCalls?.[id] });
    }
    for (const record of actions.innerCalls ?? []) calls.set(record.id, record);
  }
  return [...calls.values()];
}

function told({ name, args, response, failure }: MadeCall): string {
  return `${name} ${brief(args)} ${response && !failure ? `gave ${brief(response)}` : "may have taken effect"}`;
}

function line(heading: string, items: readonly string[]): string[] {
  return items.length === 0 ? [] : [`- ${heading}: ${shortenText(items.join("; "), LIST_BYTES)}`];
}
