import type { JsonSchema } from "../../../core/json-schema.js";
import type { Language } from "../../../core/tool.js";
import { getOwn } from "../../../values/json.js";
import { refName } from "../../../values/schema/refs.js";
import { LANGUAGES } from "../../languages.js";
import { type HostDeclaration, pathOf } from "../host-declaration.js";

export const COMMENT: Readonly<Record<Language, string>> = { python: "#", javascript: "//" };

/** How much of a schema is kept: the levels of objects whose fields are named, and the bytes of each description. */
type Detail = readonly [levels: number, noteBytes: number];

/** From the most detail to the least. The result gives way first, since code can print one to learn its shape. */
const ABRIDGEMENTS: readonly { descriptionBytes: number; parameters: Detail; response: Detail }[] = [
  { descriptionBytes: 2000, parameters: [6, 500], response: [2, 0] },
  { descriptionBytes: 1000, parameters: [4, 250], response: [1, 0] },
  { descriptionBytes: 500, parameters: [3, 120], response: [0, 0] },
  { descriptionBytes: 200, parameters: [2, 0], response: [0, 0] },
  { descriptionBytes: 200, parameters: [1, 0], response: [0, 0] },
];
const MOST_CHOICES = 40;

/** A function's path, its types and its stub, in at most `bytes`. One that is too long loses detail, and says so. */
export function stubWithin(declared: HostDeclaration, language: Language, bytes: number): string {
  const write = (shown: HostDeclaration, remark: string): string =>
    `${COMMENT[language]} ${pathOf(shown)}${remark}\n${LANGUAGES[language].stubs([shown]).definitions.join("\n")}`;
  let stub = write(declared, "");
  for (const { descriptionBytes, parameters, response } of ABRIDGEMENTS) {
    if (Buffer.byteLength(stub) <= bytes) break;
    const abridged = {
      ...declared,
      description: cut(declared.description, descriptionBytes),
      parameters: abridge(declared.parameters, parameters),
      response: abridge(declared.response ?? {}, response),
    };
    stub = write(abridged, " (abridged)");
  }
  return cut(stub, bytes);
}

function abridge(root: JsonSchema, [mostLevels, noteBytes]: Detail): JsonSchema {
  const levelsKept = new Map<string, number>();
  const definitions = new Map<string, JsonSchema>();

  function keep(schema: JsonSchema, levels: number): JsonSchema {
    const { description, properties, enum: choices, ...rest } = schema;
    const { $ref, anyOf, oneOf, allOf, items, additionalProperties: others } = rest;
    if ($ref !== undefined) define(refName($ref), levels);
    const fields = Object.entries(levels > 0 ? (properties ?? {}) : {});
    return {
      ...rest,
      ...(description && noteBytes > 0 && { description: cut(description, noteBytes) }),
      ...(choices && choices.length <= MOST_CHOICES && { enum: choices }),
      ...(anyOf && { anyOf: anyOf.map((choice) => keep(choice, levels)) }),
      ...(oneOf && { oneOf: oneOf.map((choice) => keep(choice, levels)) }),
      ...(allOf && { allOf: allOf.map((part) => keep(part, levels)) }),
      ...(items && { items: keep(items, levels) }),
      ...(typeof others === "object" && { additionalProperties: keep(others, levels) }),
      ...(fields.length > 0 && {
        properties: Object.fromEntries(fields.map(([key, field]) => [key, keep(field, levels - 1)])),
      }),
    };
  }

  /** A named type keeps the detail of its outermost use. */
  function define(name: string, levels: number): void {
    if (levels <= (levelsKept.get(name) ?? -1)) return;
    levelsKept.set(name, levels);
    definitions.set(name, keep(getOwn(root.$defs ?? {}, name) ?? {}, levels));
  }

  return { ...keep(root, mostLevels), $defs: Object.fromEntries(definitions) };
}

/** The start of a text, in at most `bytes`, with no character split. */
function cut(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes - Buffer.byteLength("…")));
  return `${text.slice(0, read)}…`;
}
