import { isRecord } from "../../runtime/values/json.js";
import type { OpenApiDocument } from "./document.js";
import type { DocumentNode } from "./document-node.js";

/** Schemas that all hold for one value, with each `$ref` and `allOf` opened. Where they disagree, the last one wins. */
export class Layers {
  readonly nodes: readonly DocumentNode[];

  constructor(schemas: readonly DocumentNode[], document: OpenApiDocument) {
    const seen = new Set<unknown>();
    const opened = (node: DocumentNode | undefined): DocumentNode[] => {
      if (!node || !isRecord(node.value) || seen.has(node.value)) return [];
      seen.add(node.value);
      return [...opened(document.target(node)), ...node.children("allOf").flatMap(opened), node];
    };
    this.nodes = schemas.flatMap(opened);
  }

  holderOf(keyword: string): DocumentNode | undefined {
    return this.nodes.findLast((node) => node.get(keyword) !== undefined);
  }

  get(keyword: string): unknown {
    return this.holderOf(keyword)?.get(keyword);
  }

  /** What each layer has under a keyword whose value is one schema. */
  schemasAt(keyword: string): DocumentNode[] {
    return this.nodes.filter((node) => isRecord(node.get(keyword))).map((node) => node.at(keyword));
  }

  /** The schemas that the layers give for each property. */
  properties(): Map<string, DocumentNode[]> {
    const properties = new Map<string, DocumentNode[]>();
    for (const property of this.nodes.flatMap((node) => node.children("properties")))
      properties.set(property.key, [...(properties.get(property.key) ?? []), property]);
    return properties;
  }

  required(): string[] {
    return [...new Set(this.nodes.flatMap((node) => node.children("required").map(({ value }) => String(value))))];
  }

  /** Whether the value is a file's bytes, in the words of any version. */
  isFile(): boolean {
    const isRaw = this.get("contentMediaType") !== undefined && this.get("contentEncoding") === undefined;
    return this.get("type") === "file" || this.get("format") === "binary" || isRaw;
  }
}

/** The members of a schema's `anyOf`, or else of its `oneOf`. */
export function choicesOf(schema: DocumentNode): DocumentNode[] {
  return schema.children(schema.get("anyOf") === undefined ? "oneOf" : "anyOf");
}
