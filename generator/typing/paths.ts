import type { Type } from "../ir.js";
import { alternativesOf, defaultOf, type Types } from "../ir-queries.js";
import { ANY } from "./described.js";
import type { Narrowing } from "./narrowing.js";

/** What a path leads to. */
export interface Reached {
  readonly type: Type;
  /** The first field that a value of the right type may lack. */
  readonly mayLack?: string | undefined;
}

/** A field that no value of its holder's type has. */
export interface DeadEnd {
  readonly field: string;
  readonly holder: Type;
  readonly fields: readonly string[];
}

export function isDescribed(type: Type): boolean {
  return type.kind === "json" && type.described !== undefined;
}

/** As `alternativesOf`, with each described type replaced by what its document says. */
export function possibleTypes(type: Type, types: Types): Type[] {
  const found = new Set(alternativesOf(type, types));
  for (const one of found) {
    if (one.kind === "json" && one.described)
      for (const inner of alternativesOf(one.described(), types)) found.add(inner);
  }
  return [...found].filter((one) => !isDescribed(one));
}

/** Follows fields into a type. What a document leaves optional is taken to be there, since most documents mark little. */
export function follow(start: Type, fields: readonly string[], types: Types, narrowing?: Narrowing): Reached | DeadEnd {
  const narrowed = (type: Type, depth: number): Type => {
    const all = alternativesOf(type, types);
    const left = all.filter((one) => narrowing?.(fields.slice(0, depth), one) ?? true);
    return left.length > 0 && left.length < all.length ? unionType(left) : type;
  };
  let reached: Reached = { type: narrowed(start, 0) };
  for (const [depth, field] of fields.entries()) {
    const isExact = !alternativesOf(reached.type, types).some(isDescribed);
    const holders = possibleTypes(reached.type, types);
    const found = holders.map((holder) => fieldOf(holder, field, types));
    const members = found.flatMap((one) => one?.type ?? []);
    if (members.length === 0) {
      const names = holders.flatMap((holder) =>
        holder.kind === "object" ? holder.fields.map(({ name }) => name) : [],
      );
      return { field, holder: reached.type, fields: [...new Set(names)] };
    }
    const mayLack = isExact && found.some((one) => !one || one.isOptional) ? field : undefined;
    reached = { type: narrowed(unionType(members), depth + 1), mayLack: reached.mayLack ?? mayLack };
  }
  return reached;
}

export function unionType(members: readonly Type[]): Type {
  const [first = ANY, ...others] = new Set(members);
  return others.length === 0 ? first : { kind: "union", members: [first, ...others] };
}

function fieldOf(holder: Type, name: string, types: Types): { type: Type; isOptional: boolean } | undefined {
  if (holder.kind === "json") return { type: ANY, isOptional: false };
  if (holder.kind === "map") return { type: holder.value, isOptional: false };
  const field = holder.kind === "object" ? holder.fields.find((one) => one.name === name) : undefined;
  return field && { type: field.type, isOptional: field.optional && defaultOf(field, types) === undefined };
}

/** A type as a spec would write it, for a message. */
export function typeText(type: Type, types: Types, depth = 0): string {
  if (depth > 3) return "…";
  const inner = (other: Type): string => typeText(other, types, depth + 1);
  const either = (members: readonly Type[]): string => [...new Set(members.map(inner))].join(" | ");
  switch (type.kind) {
    case "named":
      return type.name;
    case "list":
      return `list<${inner(type.item)}>`;
    case "map":
      return `map<${inner(type.value)}>`;
    case "union":
      return either(type.members);
    case "enum":
      return type.values
        .slice(0, 10)
        .map((value) => JSON.stringify(value))
        .join(" | ");
    case "object":
      return `{ ${[...type.fields.slice(0, 5).map(({ name }) => name), ...(type.fields.length > 5 ? ["…"] : [])].join(", ")} }`;
    default:
      return isDescribed(type) ? either(possibleTypes(type, types)) : type.kind;
  }
}
