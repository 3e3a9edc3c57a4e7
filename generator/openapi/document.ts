import { messageOf } from "../../runtime/core/error.js";
import { isRecord, parseJson } from "../../runtime/values/json.js";
import { type Diagnostic, diagnostic, type Place } from "../diagnostics/diagnostic.js";
import { quote } from "../diagnostics/suggest.js";
import { pathFrom } from "../project.js";
import { MAX_DOCUMENT_BYTES, type ReadFile, readText, wholeFile } from "../source/text-file.js";
import { DocumentNode, Unservable } from "./document-node.js";
import { parser } from "./parser.js";

const URL_START = /^([a-z][a-z\d+.-]+:|\/\/)/i;

/** An OpenAPI document. Another file is read only when a reference to it is followed. */
export class OpenApiDocument {
  readonly #files = new Map<string, DocumentNode | Diagnostic>();
  readonly #targets = new Map<string, DocumentNode>();

  private constructor(
    readonly root: DocumentNode,
    /** Whether it is of version 2.0. */
    readonly isSwagger: boolean,
    readonly read: ReadFile,
  ) {
    this.#files.set(root.file.path, root);
  }

  /** `place` is where the spec names the document. */
  static open(path: string, read: ReadFile, place: () => Place): OpenApiDocument | Diagnostic {
    const root = parseFile(path, read, place);
    if (!(root instanceof DocumentNode)) return root;
    const version = versionOf(root);
    if (version?.startsWith("oas")) return new OpenApiDocument(root, version === "oas2", read);
    return diagnostic("invalid-openapi", place(), `${path} is not an OpenAPI document of version 2.0, 3.0 or 3.1`);
  }

  /** What the `$ref` of `node` names, if it has one. */
  target(node: DocumentNode): DocumentNode | undefined {
    const ref = node.text("$ref");
    if (ref === undefined) return undefined;
    const key = `${node.file.path}\0${ref}`;
    const target = this.#targets.get(key) ?? this.#find(ref, node.at("$ref"));
    this.#targets.set(key, target);
    return target;
  }

  /** The end of a chain of references. */
  resolved(start: DocumentNode): DocumentNode {
    const seen = new Set<unknown>();
    for (let node = start; !seen.has(node.value); ) {
      seen.add(node.value);
      const target = this.target(node);
      if (!target) return node;
      node = target;
    }
    throw new Unservable("a reference leads back to itself", start);
  }

  #find(ref: string, from: DocumentNode): DocumentNode {
    const [address = "", fragment = ""] = ref.split(/#(.*)/s);
    if (URL_START.test(address))
      throw new Unservable(`${quote(ref)} is a URL, which is never fetched; save the file, and give its path`, from);
    const { parsePointer } = parser();
    const path = address === "" ? from.file.path : pathFrom(from.file.path, decodedPath(address));
    const root = this.#files.get(path) ?? parseFile(path, this.read, () => wholeFile(path));
    this.#files.set(path, root);
    if (!(root instanceof DocumentNode)) throw new Unservable(root.message, from);
    const target = parsePointer(fragment).reduce((node, key) => node.at(key), root);
    if (target.value === undefined) throw new Unservable(`the reference ${quote(ref)} leads nowhere`, from);
    return target;
  }
}

export function isUrl(address: string): boolean {
  return URL_START.test(address);
}

function decodedPath(address: string): string {
  try {
    return decodeURIComponent(address);
  } catch {
    return address;
  }
}

function parseFile(path: string, read: ReadFile, place: () => Place): DocumentNode | Diagnostic {
  const file = readText(path, read, place, MAX_DOCUMENT_BYTES);
  if ("code" in file) return file;
  try {
    // With `json`, the last of two equal keys wins, as it does in JSON.
    return new DocumentNode(parseJson(file.text) ?? parser().parseYaml(file.text, { json: true }), file);
  } catch (error) {
    const { reason = messageOf(error), mark } = error as { reason?: string; mark?: { position: number } };
    const start = mark?.position ?? 0;
    return diagnostic(
      "yaml-syntax",
      file.placeOf({ start, end: start }),
      `${path} is neither JSON nor YAML: ${reason}`,
    );
  }
}

function versionOf({ value }: DocumentNode): string | undefined {
  if (!isRecord(value)) return undefined;
  // YAML reads an unquoted 2.0 or 3.1 as a number, and many documents leave out the last part of the version.
  const dotted = (version: unknown): string => (typeof version === "number" ? version.toFixed(1) : String(version));
  try {
    const { swagger, openapi } = value;
    return parser().detectSpec(
      openapi === undefined ? { swagger: dotted(swagger) } : { openapi: `${dotted(openapi)}.` },
    );
  } catch {
    return undefined;
  }
}
