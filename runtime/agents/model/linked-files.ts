import type { Artifacts } from "../../core/artifacts.js";
import type { Content, Part } from "../../core/content.js";
import { noteForFile } from "../../session/history/shorten.js";
import { linkOf } from "../../values/artifact-link.js";
import { isShownToModels } from "../../values/media.js";

/** The file of each link, or `undefined` for one that is not shown. */
type Files = Map<Part, Part | undefined>;

/** What each agent's run has read from the store, so that its steps read each file once. */
const loaded = new WeakMap<Artifacts, Files>();
/** For each model, the links whose files it would not take. */
const refused = new WeakMap<object, WeakSet<Part>>();

export interface LinkedAsking<Reply> {
  readonly model: object;
  readonly artifacts: Artifacts;
  ask(contents: Content[]): Promise<Reply>;
  /** Whether the model turned the request down before it began to answer. */
  isRefusal(error: unknown): boolean;
}

/**
 * Asks with each link to an artifact as its note, followed by the file if that can be shown. Nothing tells beforehand
 * whether a model reads images, so one that refuses is asked again with the notes alone.
 */
export async function askWithFiles<Reply>(contents: readonly Content[], asking: LinkedAsking<Reply>): Promise<Reply> {
  const { model, artifacts, ask, isRefusal } = asking;
  const unwanted = refused.get(model) ?? new WeakSet<Part>();
  refused.set(model, unwanted);
  const links = contents.flatMap(({ parts }) => parts.filter(linkOf));
  const known: Files = loaded.get(artifacts) ?? new Map();
  loaded.set(artifacts, known);
  const files: Files = new Map();
  for (const link of links) {
    if (!known.has(link) && !unwanted.has(link)) known.set(link, await shownFile(link, artifacts));
    files.set(link, unwanted.has(link) ? undefined : known.get(link));
  }
  try {
    return await ask(withFiles(contents, files));
  } catch (error) {
    if (!isRefusal(error) || ![...files.values()].some(Boolean)) throw error;
    const reply = await ask(withFiles(contents, new Map(links.map((link) => [link, undefined]))));
    for (const link of links) unwanted.add(link);
    return reply;
  }
}

function withFiles(contents: readonly Content[], files: Files): Content[] {
  const expanded = (part: Part): Part[] => {
    const file = files.get(part);
    return files.has(part) ? [noteForFile(part), ...(file ? [file] : [])] : [part];
  };
  return contents.map((content) => {
    const { role, parts } = content;
    return parts.some((part) => files.has(part)) ? { role, parts: parts.flatMap(expanded) } : content;
  });
}

async function shownFile(part: Part, artifacts: Artifacts): Promise<Part | undefined> {
  const link = linkOf(part);
  const artifact = link && isShownToModels(link) ? await artifacts.load(link.name, link.version) : undefined;
  return artifact?.inlineData && artifact;
}
