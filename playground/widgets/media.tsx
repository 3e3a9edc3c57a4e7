import { Download, File } from "lucide";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Part } from "../../runtime/core/content.js";
import { Code } from "./code.js";
import { Icon } from "./controls.js";

/** An attachment or an artifact. A file that lives elsewhere is named, and never fetched. */
export function Media({ part, name }: { part: Part; name?: string }): VNode {
  return useMemo(() => {
    const { inlineData, fileData, text = "" } = part;
    if (fileData) {
      return (
        <span class="chip">
          <Icon of={File} /> {fileData.fileUri}
        </span>
      );
    }
    // As plain bytes, a page that an agent wrote is saved and cannot be opened from here.
    const bytes = `data:application/octet-stream${inlineData ? `;base64,${inlineData.data}` : `,${escaped(text)}`}`;
    return (
      <div class="media">
        {inlineData ? preview(inlineData, name ?? "Attachment") : <Code text={text} />}
        <a class="chip" href={bytes} download={name ?? "attachment"}>
          <Icon of={Download} /> {name ? "Download" : inlineData?.mimeType}
        </a>
      </div>
    );
  }, [part, name]);
}

function escaped(text: string): string {
  // A lone surrogate has no URL form.
  return encodeURIComponent(text.replace(/\p{Surrogate}/gu, "\uFFFD"));
}

function preview({ mimeType, data }: NonNullable<Part["inlineData"]>, name: string): VNode | undefined {
  const source = `data:${mimeType};base64,${data}`;
  if (mimeType.startsWith("image/")) return <img src={source} alt={name} />;
  // biome-ignore lint/a11y/useMediaCaption: a part carries no captions
  if (mimeType.startsWith("audio/")) return <audio src={source} controls />;
  // biome-ignore lint/a11y/useMediaCaption: a part carries no captions
  if (mimeType.startsWith("video/")) return <video src={source} controls />;
  if (!/^text\/|json|xml|yaml/.test(mimeType)) return undefined;
  const binary = atob(data);
  const text = new TextDecoder().decode(new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index)));
  return <Code text={text} language={mimeType.includes("json") ? "json" : undefined} />;
}
