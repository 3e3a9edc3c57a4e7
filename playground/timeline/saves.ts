import type { WireEvent } from "../connection/wire.js";

/** For each artifact, the events that saved its present versions, with the last version that each saved. */
export type Saves = ReadonlyMap<string, readonly { readonly version: number; readonly eventId: string }[]>;

export function savesIn(events: readonly WireEvent[]): Saves {
  const saves = new Map<string, { version: number; eventId: string }[]>();
  for (const { id, actions } of events) {
    for (const [name, version] of Object.entries(actions.artifactDelta)) {
      const earlier = (saves.get(name) ?? []).filter((save) => save.version < version);
      saves.set(name, [...earlier, { version, eventId: id }]);
    }
  }
  return saves;
}

/** The id of the event that saved a version. It tells apart the files that have had one number. */
export function saveOf(saves: Saves, { name, version }: { name: string; version: number }): string | undefined {
  return saves.get(name)?.find((save) => save.version >= version)?.eventId;
}
