import type { Field, Shape, Type } from "../ir.js";
import { defaultOf, type Types } from "../ir-queries.js";
import { typeName } from "../names.js";
import { docsOf, memberName, stringLiteral } from "./escape.js";
import { printObjectType } from "./print.js";

/**
 * Writes a spec's types in TypeScript. They use no global name such as `Record`, since one of the spec's types could
 * shadow it.
 */
export class TypeScriptTypes {
  /** The names of the spec's types that it has written. */
  readonly used: Set<string> = new Set();
  readonly #types: Types;

  constructor(types: Types) {
    this.#types = types;
  }

  /**
   * `received` is true for a value that is only ever passed to a handler, in which a field with a default is always
   * present.
   */
  of(type: Type, received = false): string {
    switch (type.kind) {
      case "string":
      case "date":
      case "datetime":
        return "string";
      case "integer":
      case "number":
        return "number";
      case "boolean":
      case "null":
        return type.kind;
      case "json":
        return "adk.Json";
      case "named":
        this.used.add(type.name);
        return typeName(type.name);
      case "list":
        return type.item.kind === "union" ? `(${this.of(type.item, received)})[]` : `${this.of(type.item, received)}[]`;
      case "map":
        return `{ [key: string]: ${this.of(type.value, received)} }`;
      case "union":
        return unionOf(type.members.map((member) => this.of(member, received)));
      case "enum":
        return unionOf(type.values.map((value) => (typeof value === "string" ? stringLiteral(value) : String(value))));
      case "object":
        return this.object(type.fields, received);
    }
  }

  object(fields: readonly Field[], received: boolean): string {
    if (fields.length === 0) return "{ [key: string]: never }";
    return printObjectType(
      fields.map((field) => ({
        docs: docsOf(this.docs(field)),
        name: memberName(field.name),
        hasQuestionToken: field.optional && !(received && defaultOf(field, this.#types) !== undefined),
        type: this.of(field.type, received),
      })),
    );
  }

  /** Returns the text of a shape's doc comment: its description, and then the rules that TypeScript cannot state. */
  docs(shape: Shape): string {
    const { type, description, minimum, maximum, minLength, maxLength, pattern } = shape;
    const defaultValue = defaultOf(shape, this.#types);
    const rules = [
      type.kind === "integer" && "A whole number.",
      type.kind === "date" && "An ISO date.",
      type.kind === "datetime" && "An ISO date and time, with its offset.",
      minimum !== undefined && `At least ${minimum}.`,
      maximum !== undefined && `At most ${maximum}.`,
      minLength !== undefined && `Length at least ${minLength}.`,
      maxLength !== undefined && `Length at most ${maxLength}.`,
      pattern !== undefined && `Matches \`${pattern}\`.`,
      defaultValue !== undefined && `Default: \`${JSON.stringify(defaultValue)}\`.`,
    ];
    return [description, rules.filter(Boolean).join(" ")].filter(Boolean).join("\n");
  }
}

export function unionOf(members: readonly string[]): string {
  return [...new Set(members)].join(" | ");
}
