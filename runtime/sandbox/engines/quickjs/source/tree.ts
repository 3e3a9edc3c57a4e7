import type { AnyNode, Pattern } from "acorn";

/** Visits the nodes directly beneath one. `inList` is false for one that stands alone, such as the body of an `if`. */
export function forEachChild(node: AnyNode, visit: (child: AnyNode, inList: boolean) => void): void {
  for (const key in node) {
    const field: unknown = node[key as keyof AnyNode];
    if (typeof field !== "object") continue;
    if (isNode(field)) visit(field, false);
    else if (Array.isArray(field)) for (const item of field) if (isNode(item)) visit(item, true);
  }
}

function isNode(value: unknown): value is AnyNode {
  return typeof (value as AnyNode | null)?.type === "string";
}

/** The variables that a declaration's pattern binds. */
export function namesIn(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "ObjectPattern":
      return pattern.properties.flatMap((part) => namesIn(part.type === "Property" ? part.value : part));
    case "ArrayPattern":
      return pattern.elements.flatMap(namesIn);
    case "RestElement":
      return namesIn(pattern.argument);
    case "AssignmentPattern":
      return namesIn(pattern.left);
    default:
      return [];
  }
}
