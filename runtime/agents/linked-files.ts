import type { Artifacts } from "../core/artifacts.js";
import type { Content, Part } from "../core/content.js";
import { noteForFile } from "../session/shorten.js";
import { type ArtifactLink, linkOf } from "../values/artifact-link.js";
import { isShownToModels } from "../values/media.js";

/** What each agent's run has read from the store, so that its steps read each file once. */
const loaded = new WeakMap<Artifacts, WeakMap<Part, Part[]>>();

/** The messages as a model gets them: each link to an artifact is its note, followed by the file if that can be shown. */
export async function withLinkedFiles(contents: readonly Content[], artifacts: Artifacts): Promise<Content[]> {
  const known = loaded.get(artifacts) ?? new WeakMap<Part, Part[]>();
  loaded.set(artifacts, known);
  for (const { parts } of contents) {
    for (const part of parts) {
      const link = part.fileData && !known.has(part) && linkOf(part);
      if (link) known.set(part, [noteForFile(part), ...(await shownFile(link, artifacts))]);
    }
  }
  return contents.map((content) => {
    const { role, parts } = content;
    if (!parts.some((part) => known.has(part))) return content;
    return { role, parts: parts.flatMap((part) => known.get(part) ?? part) };
  });
}

async function shownFile(link: ArtifactLink, artifacts: Artifacts): Promise<Part[]> {
  const artifact = isShownToModels(link) ? await artifacts.load(link.name, link.version) : undefined;
  return artifact?.inlineData ? [artifact] : [];
}
