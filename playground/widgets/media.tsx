import { Download, File } from "lucide";
import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useMemo } from "preact/hooks";
import type { Part } from "../../runtime/core/content.js";
import { type ArtifactLink, linkOf } from "../../runtime/values/artifact-link.js";
import { isTextType } from "../../runtime/values/media.js";
import { rawPath } from "../data/server.js";
import { Code } from "./code.js";
import { Icon } from "./controls.js";
import { size } from "./format.js";

/** The path of the shown session's artifacts, against which links are read. */
export const ArtifactsPath = createContext("");

/** A text file is shown up to here, and the rest is in its download. */
export const PREVIEW_BYTES = 48 * 2 ** 10;

/** A file in a message. One that lives elsewhere is named, and never fetched. */
export function Media({ part }: { part: Part }): VNode {
  const link = linkOf(part);
  if (link) return <ArtifactFile file={link} />;
  return part.inlineData ? <InlineFile file={part.inlineData} /> : <Address uri={part.fileData?.fileUri ?? ""} />;
}

export function Address({ uri }: { uri: string }): VNode {
  return (
    <span class="chip">
      <Icon of={File} /> {uri}
    </span>
  );
}

interface ArtifactProps {
  readonly file: Omit<ArtifactLink, "bytes"> & { readonly bytes?: number };
  readonly children?: ComponentChildren;
}

export function ArtifactFile({ file, children }: ArtifactProps): VNode {
  const path = rawPath(useContext(ArtifactsPath), file);
  return (
    <div class="media">
      <Player name={file.name} mimeType={file.mimeType} source={path} />
      {children}
      <DownloadLink name={file.name} href={path} bytes={file.bytes} />
    </div>
  );
}

function InlineFile({ file }: { file: NonNullable<Part["inlineData"]> }): VNode {
  return useMemo(() => {
    const { mimeType, data, displayName: name = "attachment" } = file;
    const start = Uint8Array.from(atob(data.slice(0, (PREVIEW_BYTES / 3) * 4)), (byte) => byte.charCodeAt(0));
    // As plain bytes, a page that an agent wrote is saved and cannot be opened from here.
    const href = `data:application/octet-stream;base64,${data}`;
    return (
      <div class="media">
        <Player name={name} mimeType={mimeType} source={`data:${mimeType};base64,${data}`} />
        {isTextType(mimeType) && <TextStart bytes={start} mimeType={mimeType} />}
        <DownloadLink name={name} href={href} bytes={undefined} />
      </div>
    );
  }, [file]);
}

export function TextStart({ bytes, mimeType }: { bytes: Uint8Array; mimeType: string }): VNode {
  const label = bytes.length < PREVIEW_BYTES ? undefined : `The first ${size(PREVIEW_BYTES)}`;
  const language = mimeType.includes("json") ? "json" : undefined;
  return <Code text={new TextDecoder().decode(bytes)} label={label} language={language} />;
}

function Player({ name, mimeType, source }: { name: string; mimeType: string; source: string }): VNode | null {
  if (mimeType.startsWith("image/")) return <img src={source} alt={name} />;
  // biome-ignore lint/a11y/useMediaCaption: a part carries no captions
  if (mimeType.startsWith("audio/")) return <audio src={source} controls />;
  // biome-ignore lint/a11y/useMediaCaption: a part carries no captions
  if (mimeType.startsWith("video/")) return <video src={source} controls />;
  return null;
}

function DownloadLink({ name, href, bytes }: { name: string; href: string; bytes: number | undefined }): VNode {
  return (
    <a class="chip" href={href} download={name} aria-label={`Download ${name}`}>
      <Icon of={Download} /> <bdi>{name}</bdi>
      {bytes !== undefined && <span class="size">{size(bytes)}</span>}
    </a>
  );
}
