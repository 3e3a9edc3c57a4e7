import { Download, File } from "lucide";
import { createContext, type VNode } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Part } from "../../runtime/core/content.js";
import { type ArtifactLink, linkOf } from "../../runtime/values/artifact-link.js";
import { isTextType } from "../../runtime/values/media.js";
import { firstBytes, rawPath } from "../connection/requests.js";
import { useLoaded } from "../connection/use-loaded.js";
import { type Saves, saveOf } from "../timeline/saves.js";
import { Failure, Icon } from "./controls.js";
import { size } from "./format.js";
import { isTable, type NamedFile, PREVIEW_BYTES, Preview } from "./preview.js";

/** The path of the shown session's artifacts, against which links are read. */
export const ArtifactsPath = createContext("");

export const ArtifactSaves = createContext<Saves>(new Map());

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
  /** Whether any text is previewed, and not only a table. */
  readonly withText?: boolean;
}

export function ArtifactFile({ file, withText }: ArtifactProps): VNode {
  const path = rawPath(useContext(ArtifactsPath), file, saveOf(useContext(ArtifactSaves), file));
  return (
    <div class="media">
      <Player name={file.name} mimeType={file.mimeType} source={path} />
      {(withText ? isText(file) : isTable(file)) && <StoredPreview file={file} path={path} />}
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
        {isText({ name, mimeType }) && <Preview file={{ name, mimeType }} bytes={start} />}
        <DownloadLink name={name} href={href} bytes={undefined} />
      </div>
    );
  }, [file]);
}

function StoredPreview({ file, path }: { file: NamedFile; path: string }): VNode | null {
  const { value, error, reload } = useLoaded(path, [], (from) => firstBytes(from, PREVIEW_BYTES));
  const box = useRef<HTMLDivElement>(null);
  // As an image does, it tells what holds it that it has taken its height.
  useLayoutEffect(() => void box.current?.dispatchEvent(new Event("load")), [value]);
  if (error) return <Failure message={error} retry={reload} />;
  return value ? (
    <div class="preview" ref={box}>
      <Preview file={file} bytes={value} />
    </div>
  ) : null;
}

function isText(file: NamedFile): boolean {
  return isTable(file) || isTextType(file.mimeType);
}

function Player({ name, mimeType, source }: { name: string; mimeType: string; source: string }): VNode | null {
  const [failed, setFailed] = useState<string>();
  const [kind] = mimeType.split("/");
  const props = { src: source, onError: () => setFailed(source) };
  if (failed === source)
    return <p class="meta">No preview: this {kind} is damaged, gone, or in a format that the browser cannot read.</p>;
  if (kind === "image") return <img {...props} alt={name} />;
  if (kind === "audio") return <audio {...props} controls />;
  if (kind === "video") return <video {...props} controls />;
  return null;
}

function DownloadLink({ name, href, bytes }: { name: string; href: string; bytes: number | undefined }): VNode {
  const weight = bytes === undefined ? "" : size(bytes);
  return (
    <a class="chip" href={href} download={name} aria-label={`Download ${name} ${weight}`}>
      <Icon of={Download} /> <bdi>{name}</bdi> {weight && <span class="size">{weight}</span>}
    </a>
  );
}
