import { readFileSync } from "node:fs";
import type { JsonSchema } from "../../../runtime/core/json-schema.js";
import type { HostDeclaration } from "../../../runtime/sandbox/functions/host-declaration.js";

const TEXT: JsonSchema = { type: "string" };

/** The 1,000 functions of `systems.txt`. Each system is a namespace. */
export const CATALOGUE: readonly HostDeclaration[] = readFileSync(new URL("systems.txt", import.meta.url), "utf8")
  .split("\n[")
  .slice(1)
  .flatMap((section) => {
    const [heading = "", ...resources] = section.trim().split("\n");
    const [system = "", shared = ""] = heading.split("] ");
    return resources.flatMap((resource) => functionsOf(system, shared, resource));
  });

function functionsOf(system: string, shared: string, row: string): HostDeclaration[] {
  const [resource = "", meaning = "", fieldNames = "", own = ""] = row.split(" | ");
  const fields = Object.fromEntries(fieldNames.split(", ").map((field) => [field, TEXT]));
  const id = { [`${resource}_id`]: TEXT };
  const record: JsonSchema = { type: "object", properties: { id: TEXT, ...fields }, required: ["id"] };
  const actions = [
    `list: List %s, newest first. Each is ${meaning}`,
    `get: Get one % by its id. It is ${meaning}`,
    `create: Create a new %, which is ${meaning}`,
    "update: Update the fields of an existing %",
    "delete: Delete one % permanently",
    ...`${shared}; ${own}`.split("; "),
  ];
  return actions.map((action) => {
    const [verb = "", sentence = ""] = action.split(": ");
    const many = sentence.includes("%s");
    const noun = many ? resource.replace(/(?<![aeiou])y$/, "ie").concat("s") : resource;
    const properties = many || verb === "create" ? fields : verb === "update" ? { ...id, ...fields } : id;
    return {
      name: `${verb}_${noun}`,
      namespace: system,
      group: system,
      description: `${sentence.replace(/%s?/, noun.replaceAll("_", " "))}.`,
      parameters: { type: "object", properties, required: Object.keys(id).filter((key) => key in properties) },
      response: verb === "list" ? { type: "array", items: record } : record,
    };
  });
}
