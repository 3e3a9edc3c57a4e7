import { type ApiEncoding, STYLES } from "../../runtime/tools/api/operation.js";
import { compact, getOwn } from "../../runtime/values/json.js";
import { quote } from "../diagnostics/suggest.js";
import type { OpenApiDocument } from "./document.js";
import { type DocumentNode, Unservable } from "./document-node.js";

const COLLECTION_STYLES = { ssv: "spaceDelimited", pipes: "pipeDelimited", tsv: "tabDelimited" } as const;

/** How a parameter or a form's field is written, as far as that differs from the default of its place. */
export function encodingOf(
  node: DocumentNode,
  place: "path" | "query" | "header" | "form",
  { isSwagger }: OpenApiDocument,
): Pick<ApiEncoding, "style" | "explode"> {
  const usual = place === "query" || place === "form" ? "form" : "simple";
  const collection = node.get("type") === "array" && isSwagger ? (node.text("collectionFormat") ?? "csv") : undefined;
  const named = getOwn(COLLECTION_STYLES, collection ?? "") ?? node.text("style") ?? usual;
  const style = STYLES.find((known) => known === named);
  if (!style) throw new Unservable(`there is no style ${quote(named)}`, node.at("style"));
  const explode = collection === undefined ? node.get("explode") : collection === "multi";
  // A form's field that names a style is not sent as JSON, so there even the usual one is kept.
  const isStated = place === "form" && (node.get("style") ?? node.get("explode")) !== undefined;
  return compact<ApiEncoding>({
    style: style === usual && !isStated ? undefined : style,
    explode: typeof explode === "boolean" && explode !== (style === "form") ? explode : undefined,
  });
}
