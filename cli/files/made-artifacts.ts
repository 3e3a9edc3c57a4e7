import { type Event, USER } from "../../runtime/core/event.js";

/** For each artifact's name, the versions that were made, oldest first. */
export type MadeArtifacts = ReadonlyMap<string, readonly number[]>;

/** What agents and their tools saved in these events. The user's own events hold the attachments. */
export function artifactsMadeIn(events: readonly Event[]): MadeArtifacts {
  const made = new Map<string, number[]>();
  for (const { actions } of events.filter(({ author }) => author !== USER)) {
    for (const [name, version] of Object.entries(actions.artifactDelta))
      made.set(
        name,
        [...(made.get(name) ?? []), version].sort((a, b) => a - b),
      );
  }
  return made;
}
