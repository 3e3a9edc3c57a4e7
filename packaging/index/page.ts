import { isRecord } from "../../runtime/values/json.js";

/** One file on a project's page. */
export interface IndexFile {
  readonly file: string;
  readonly url: string;
  readonly sha256: string | undefined;
  readonly requiresPython: string | undefined;
  readonly yanked: boolean;
  /** Present when the index serves the wheel's metadata on its own (PEP 658). */
  readonly metadata: { readonly sha256: string | undefined } | undefined;
}

const ANCHOR = /<a\s((?:"[^"]*"|'[^']*'|[^'"<>])*)>/gi;
const ATTRIBUTE = /([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+)))?/g;
const ENTITIES: Readonly<Record<string, string>> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

/** Reads the JSON form (PEP 691) or the HTML form (PEP 503). */
export function parseIndexPage(text: string, contentType: string, pageUrl: string): IndexFile[] {
  if (!contentType.includes("json"))
    return [...text.matchAll(ANCHOR)].flatMap(([, attributes = ""]) => fromAnchor(attributes, pageUrl));
  const page: unknown = JSON.parse(text);
  if (!isRecord(page) || !Array.isArray(page.files)) throw new Error("it has no list of files");
  return page.files.flatMap((entry: unknown) => (isRecord(entry) ? fromJson(entry, pageUrl) : []));
}

function fromJson(entry: Readonly<Record<string, unknown>>, pageUrl: string): IndexFile[] {
  const { filename, url, "requires-python": requiresPython } = entry;
  if (typeof filename !== "string" || typeof url !== "string") return [];
  const metadata = entry["core-metadata"] ?? entry["dist-info-metadata"];
  const hashIn = (hashes: unknown): string | undefined =>
    isRecord(hashes) ? sha256In(`sha256=${hashes.sha256}`) : undefined;
  return [
    {
      file: filename,
      url: new URL(url, pageUrl).href.replace(/#.*/, ""),
      sha256: hashIn(entry.hashes),
      requiresPython: typeof requiresPython === "string" ? requiresPython : undefined,
      yanked: Boolean(entry.yanked),
      metadata: metadata ? { sha256: hashIn(metadata) } : undefined,
    },
  ];
}

function fromAnchor(source: string, pageUrl: string): IndexFile[] {
  const attributes = new Map(
    Array.from(source.matchAll(ATTRIBUTE), ([, key = "", double, single, bare]) => [
      key.toLowerCase(),
      decodeEntities(double ?? single ?? bare ?? ""),
    ]),
  );
  const href = attributes.get("href");
  if (href === undefined || !URL.canParse(href, pageUrl)) return [];
  const url = new URL(href, pageUrl);
  const metadata = attributes.get("data-core-metadata") ?? attributes.get("data-dist-info-metadata");
  return [
    {
      file: decodeURIComponent(url.pathname.slice(url.pathname.lastIndexOf("/") + 1)),
      url: url.href.replace(/#.*/, ""),
      sha256: sha256In(url.hash.slice(1)),
      requiresPython: attributes.get("data-requires-python"),
      yanked: attributes.has("data-yanked"),
      metadata: metadata === undefined || metadata === "false" ? undefined : { sha256: sha256In(metadata) },
    },
  ];
}

function sha256In(text: string): string | undefined {
  return /^sha256=([0-9a-f]{64})$/.exec(text.toLowerCase())?.[1];
}

function decodeEntities(text: string): string {
  return text.replace(/&(?:#(\d+|x[\da-f]+)|(lt|gt|amp|quot|apos));/gi, (whole, code?: string, name?: string) =>
    code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES[name ?? ""] ?? whole),
  );
}
