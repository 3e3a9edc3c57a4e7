import { type Content, mimeTypeOf } from "../../core/content.js";
import { AdkError } from "../../core/error.js";
import type { AiSdkModel } from "../../core/llm.js";
import type { MediaSupport } from "../request/media.js";

/** From the types that the most providers take to those that the fewest do. */
const BY_SUPPORT = [/^image\/(png|jpeg)$/, /^application\/pdf$/, /^image\//, /./];

/** A provider's package has turned down a type of file, before it made any request. */
export class UntakenType extends AdkError {
  constructor(readonly type: string) {
    super("model", `the model does not take ${type}`, { code: "unsupported_media" });
  }
}

/** A model lists the addresses that it reads, but not the types that it takes, so all are sent but the `untaken`. */
export function mediaSupport(
  name: string,
  supportedUrls: Awaited<AiSdkModel["supportedUrls"]>,
  untaken: ReadonlySet<string>,
): MediaSupport {
  const links = Object.entries(supportedUrls).map(([pattern, addresses]) => {
    const [start = "", wildcard] = pattern.toLowerCase().split("*");
    const covers = (type: string): boolean => (wildcard === undefined ? type === start : type.startsWith(start));
    return {
      types: { test: (type: string) => covers(type) && !untaken.has(type) },
      addresses: { test: (url: string) => URL.canParse(url) && addresses.some((address) => url.search(address) >= 0) },
    };
  });
  const unbounded = Number.POSITIVE_INFINITY;
  return {
    api: name,
    data: { test: (type) => !untaken.has(type) },
    links,
    maxMiB: { file: unbounded, image: unbounded },
  };
}

/** If the error turns down a file: the type that it names, or else the least usual in the history. */
export function untakenType(error: unknown, contents: readonly Content[]): UntakenType | undefined {
  if (!(error instanceof Error) || error.name !== "AI_UnsupportedFunctionalityError") return undefined;
  if (!/file|image|audio|video|media|mime|pdf|document/i.test(error.message)) return undefined;
  const types = contents.flatMap(({ parts }) => parts.flatMap((part) => mimeTypeOf(part)?.split(";")[0] ?? []));
  // A message may go on to list the types that are taken.
  const named = error.message.match(/\w+\/[\w.+-]*\w/)?.[0];
  const rank = (type: string): number => BY_SUPPORT.findIndex((pattern) => pattern.test(type));
  const type = types.find((one) => one === named) ?? types.sort((a, b) => rank(b) - rank(a))[0];
  return type === undefined ? undefined : new UntakenType(type);
}
