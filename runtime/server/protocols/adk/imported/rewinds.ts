import { USER } from "../../../../core/event.js";
import { compact } from "../../../../values/json.js";
import type { Fields } from "../../../request/fields.js";
import { standingOnWire, type WireOutline } from "../wire-rewinds.js";

/** An exported session keeps the events that a rewind took back. Neither they nor the rewind are imported. */
export function standingImports(events: readonly Fields[]): readonly Fields[] {
  const rewinds = events.filter(targetOf);
  if (rewinds.length === 0) return events;
  // ADK's own rewind also takes back what was set between runs, so there every event counts as a run's.
  const isFromAdk = !rewinds.some((event) => event.object("customMetadata")?.unchecked("removedState"));
  return standingOnWire(events, (event): WireOutline => {
    const given = event.object("content")?.objects("parts");
    const parts = given?.map((part) => ({
      functionResponse: compact<{ name?: string }>({ name: resultNameOf(part) }),
    }));
    return {
      invocationId: event.string("invocationId") ?? "",
      author: event.string("author") || USER,
      content: isFromAdk ? { parts: [] } : parts && { parts },
      actions: compact<WireOutline["actions"]>({ rewindBeforeInvocationId: targetOf(event) }),
    };
  });
}

function targetOf(event: Fields): string | undefined {
  return event.object("actions")?.string("rewindBeforeInvocationId") || undefined;
}

function resultNameOf(part: Fields): string | undefined {
  return part.object("functionResponse")?.string("name");
}
