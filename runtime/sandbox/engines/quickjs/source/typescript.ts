// Strips TypeScript's types with Sucrase, and mends what Sucrase gets wrong.

import type { AnyNode } from "acorn";
import { Edits } from "./edits.js";
import { forEachChild } from "./tree.js";

/** Gives the tree of some JavaScript, or throws. */
type Parse = (text: string) => AnyNode;

const NAMESPACE_HEAD =
  /\b(?:export\s+)?(?<!\bdeclare\s+)(?:namespace|module)[ \t]+(?!(?:as|satisfies|extends|is|in|of)\b)[\p{ID_Continue}$.]+(?=\s*(?:\{|\/[/*]))/gu;
const NAMESPACE_LABEL = "$namespace";

export function withoutTypes(code: string, parse: Parse): string {
  const text = strip(code);
  return /\benum\b/.test(code) ? withScopedEnums(text, parse(text)) : text;
}

/** Sucrase deletes a namespace whole. This makes each one a labelled block, to see whether any code is left in it. */
export function lineOfNamespaceWithCode(code: string, parse: Parse): number | undefined {
  const labelled = code.replace(NAMESPACE_HEAD, (head, at) => `${head.replace(/[^\n]/g, "")};${NAMESPACE_LABEL}${at}:`);
  if (labelled === code) return undefined;
  const text = strip(labelled);
  let line: number | undefined;
  function visit(node: AnyNode): void {
    const body = namespaceBody(node);
    if (body?.some((inner) => !isEmpty(inner) && !namespaceBody(inner)))
      line ??= text.slice(0, node.start).split("\n").length;
    forEachChild(node, visit);
  }
  visit(parse(text));
  return line;
}

function namespaceBody(node: AnyNode): readonly AnyNode[] | undefined {
  const isNamespace = node.type === "LabeledStatement" && node.label.name.startsWith(NAMESPACE_LABEL);
  return isNamespace && node.body.type === "BlockStatement" ? node.body.body : undefined;
}

function isEmpty(node: AnyNode): boolean {
  return node.type === "EmptyStatement" || (node.type === "ExportNamedDeclaration" && !node.declaration);
}

/** Sucrase declares an enum with `var`, so it would add to one of another block, or of an earlier call. */
function withScopedEnums(text: string, program: AnyNode): string {
  const edits = new Edits(text);
  function visit(parent: AnyNode): void {
    const declared = new Set<string>();
    forEachChild(parent, (child) => {
      visit(child);
      const node = (child.type === "ExportNamedDeclaration" && child.declaration) || child;
      if (node.type !== "VariableDeclaration" || parent.type === "ExportNamedDeclaration") return;
      const name = text.slice(node.start + "var ".length, node.end - 1);
      if (!text.startsWith(`var ${name}; (function (${name})`, node.start)) return;
      // Within one block, enums of one name do merge.
      edits.replace(child.start, child.end, declared.has(name) ? ";" : `let ${name};`);
      declared.add(name);
    });
  }
  visit(program);
  return edits.apply();
}

function strip(code: string): string {
  // The bundle sets a required module up on first use, so plain JavaScript never waits for this one.
  const { transform }: typeof import("sucrase") = require("sucrase");
  // A REPL may use an import in a later call.
  return transform(code, { transforms: ["typescript"], disableESTransforms: true, keepUnusedImports: true }).code;
}
