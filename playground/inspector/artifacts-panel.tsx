import { Files } from "lucide";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Part } from "../../runtime/core/content.js";
import type { Conversation } from "../data/conversation.js";
import { sessionsPath } from "../data/server.js";
import { useLoaded } from "../data/use-loaded.js";
import { Disclosure, Empty, Failure, Loading } from "../widgets/controls.js";
import { Media } from "../widgets/media.js";

const OPEN_AT_FIRST = 3;

/** `writes` counts the session's saves, so that each one refreshes the panel. */
export function ArtifactsPanel({ conversation, writes }: { conversation: Conversation; writes: number }): VNode {
  const path = sessionsPath(conversation.app, conversation.id, "artifacts");
  const { value: names, error, reload } = useLoaded<string[]>(path, [writes, conversation.snapshot.running]);
  if (error) return <Failure message={error} retry={reload} />;
  if (!names) return <Loading>Loading artifacts…</Loading>;
  if (names.length === 0) {
    return (
      <Empty icon={Files} title="No artifacts">
        <p>Files that this session's tools save appear here.</p>
      </Empty>
    );
  }
  return (
    <>
      {names.map((name, index) => (
        <Disclosure key={name} class="card" summary={<strong>{name}</strong>} open={index < OPEN_AT_FIRST}>
          <Artifact path={`${path}/${encodeURIComponent(name)}/versions`} name={name} writes={writes} />
        </Disclosure>
      ))}
    </>
  );
}

function Artifact({ path, name, writes }: { path: string; name: string; writes: number }): VNode {
  const [chosen, choose] = useState("latest");
  const { value: versions = [] } = useLoaded<number[]>(path, [writes]);
  const { value: part, error, reload } = useLoaded<Part>(`${path}/${chosen}`, [writes]);
  return (
    <div class="artifact">
      {versions.length > 1 && (
        <select
          aria-label={`Version of ${name}`}
          value={chosen}
          onChange={(event) => choose(event.currentTarget.value)}
        >
          <option value="latest">Latest version</option>
          {versions.toReversed().map((version) => (
            <option key={version} value={version}>
              Version {version}
            </option>
          ))}
        </select>
      )}
      {error && <Failure message={error} retry={reload} />}
      {part ? <Media part={part} name={name} /> : !error && <Loading>Loading…</Loading>}
    </div>
  );
}
