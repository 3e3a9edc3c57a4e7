// QuickJS notes a line only at an expression statement, a variable, a call or an operator, and blames every error on
// the last such note. These edits add notes that do nothing else.

import type { AnyNode, MemberExpression } from "acorn";
import type { Edits } from "./edits.js";
import { forEachChild } from "./tree.js";

const UNNOTED = /^(Return|If|For|ForIn|ForOf|While|Switch)Statement$|^(Variable|Class|ExportNamed)Declaration$/;

export function noteLines(program: AnyNode, text: string, edits: Edits): void {
  let notedAt = 0;

  function visit(node: AnyNode, inList: boolean): void {
    const before = notedAt;
    // Without the first semicolon, QuickJS would not take a "use strict" on the line before for a directive.
    if (inList && UNNOTED.test(node.type)) edits.insert(node.start, ";void 0;");
    if (node.type === "Identifier" || (inList && /Statement$|Declaration$/.test(node.type))) notedAt = node.start;
    const name = plainNameIn(node);
    forEachChild(node, (child, listed) => child === name || visit(child, listed));
    if (node.type === "MemberExpression") noteMember(node);
    // A function has notes of its own.
    if (node.type.includes("Function")) notedAt = before;
  }

  function noteMember({ property, computed, optional }: MemberExpression): void {
    const { start, end } = property;
    if (optional || !text.slice(notedAt, start).includes("\n")) return;
    if (computed && property.type === "Literal") edits.replace(start, end, `(undefined, ${property.raw})`);
    else if (!computed && property.type === "Identifier" && text[start - 1] === ".")
      edits.replace(start - 1, end, `[(undefined, "${property.name}")]`);
    else return;
    notedAt = start;
  }

  visit(program, false);
}

/** The child that is written as a variable is, but only names a property. */
function plainNameIn(node: AnyNode): AnyNode | undefined {
  if (node.type === "MemberExpression" && !node.computed) return node.property;
  return node.type === "Property" && !node.computed && !node.shorthand ? node.key : undefined;
}
