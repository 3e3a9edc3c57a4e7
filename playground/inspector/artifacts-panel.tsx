import { Files } from "lucide";
import type { VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import { useLoaded } from "../connection/use-loaded.js";
import type { Conversation } from "../conversation/conversation.js";
import { saveOf } from "../timeline/saves.js";
import { Disclosure, Empty, Failure, Loading } from "../widgets/controls.js";
import { Address, ArtifactFile, ArtifactSaves, ArtifactsPath } from "../widgets/media.js";

const OPEN_AT_FIRST = 3;

/** Each change of `lastSave` refreshes the panel. */
export function ArtifactsPanel({
  conversation,
  lastSave,
}: {
  conversation: Conversation;
  lastSave: string | undefined;
}): VNode {
  const path = useContext(ArtifactsPath);
  const { value: names, error, reload } = useLoaded<string[]>(path, [lastSave, conversation.snapshot.running]);
  if (error) return <Failure message={error} retry={reload} />;
  if (!names) return <Loading>Loading artifacts…</Loading>;
  if (names.length === 0) {
    return (
      <Empty icon={Files} title="No artifacts">
        <p>Attachments that code can read, and files that this session's tools save, appear here.</p>
      </Empty>
    );
  }
  return (
    <>
      {names.map((name, index) => (
        <Disclosure key={name} class="card" summary={<strong>{name}</strong>} open={index < OPEN_AT_FIRST}>
          <Artifact path={`${path}/${encodeURIComponent(name)}/versions`} name={name} lastSave={lastSave} />
        </Disclosure>
      ))}
    </>
  );
}

function Artifact({ path, name, lastSave }: { path: string; name: string; lastSave: string | undefined }): VNode {
  const [chosen, choose] = useState("latest");
  const { value: versions = [], error, reload } = useLoaded<number[]>(path, [lastSave]);
  const shown = versions.includes(Number(chosen)) ? Number(chosen) : versions.at(-1);
  return (
    <div class="artifact">
      {versions.length > 1 && (
        <select
          aria-label={`Version of ${name}`}
          value={String(shown) === chosen ? chosen : "latest"}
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
      {shown !== undefined && <Version path={`${path}/${shown}/metadata`} name={name} version={shown} />}
    </div>
  );
}

interface Metadata {
  readonly mimeType: string;
  readonly customMetadata: { readonly fileUri?: string };
}

function Version({ path, name, version }: { path: string; name: string; version: number }): VNode {
  const save = saveOf(useContext(ArtifactSaves), { name, version });
  const { value, error, reload } = useLoaded<Metadata>(path, [save]);
  if (error) return <Failure message={error} retry={reload} />;
  if (!value) return <Loading>Loading…</Loading>;
  if (value.customMetadata.fileUri) return <Address uri={value.customMetadata.fileUri} />;
  const file = { name, version, mimeType: value.mimeType };
  return <ArtifactFile file={file} withText />;
}
