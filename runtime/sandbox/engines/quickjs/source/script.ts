// Turns a call's code into a script for the global scope, where its declarations outlast it.

import type { AnyNode, ImportDeclaration, ReturnStatement } from "acorn";
import { type Script, SUPPORT, type SyntaxProblem } from "../natives.js";
import { Edits } from "./edits.js";
import { noteLines } from "./lines.js";
import { type Parsed, parseCode } from "./parse.js";
import { forEachChild, namesIn } from "./tree.js";

/** A loop has a completion value too, but nobody means it as a result. */
const HAS_VALUE = /^(Expression|If|Try|Switch|Block)Statement$|^ExportDefault/;
const OWN_SCOPE = /Function|^StaticBlock$/;

/** `permanent` are the names that earlier calls have declared with `var` or `function`. */
export function prepareScript(code: string, permanent: readonly string[]): Script | SyntaxProblem {
  const parsed = parseCode(code);
  return "problem" in parsed ? parsed : new ScriptWriter(parsed, permanent).write();
}

class ScriptWriter {
  readonly #parsed: Parsed;
  readonly #taken: readonly string[];
  readonly #edits: Edits;
  readonly #lexical: string[] = [];
  readonly #permanent: string[] = [];
  /** The top-level `return`s within the statement that is being written. */
  #returns: ReturnStatement[] = [];

  constructor(parsed: Parsed, taken: readonly string[]) {
    this.#parsed = parsed;
    this.#taken = taken;
    this.#edits = new Edits(parsed.text);
  }

  write(): Script {
    noteLines(this.#parsed.program, this.#parsed.text, this.#edits);
    const statements = this.#parsed.program.body.filter(({ type }) => type !== "EmptyStatement");
    for (const statement of statements) this.#topLevel(statement);
    const hasValue = HAS_VALUE.test(statements.at(-1)?.type ?? "");
    return { text: this.#edits.apply(), lexical: this.#lexical, permanent: this.#permanent, hasValue };
  }

  #topLevel(node: AnyNode): void {
    const edits = this.#edits;
    if (node.type === "ImportDeclaration") {
      edits.replace(node.start, node.end, this.#importing(node));
    } else if (node.type === "ExportNamedDeclaration" || node.type === "ExportDefaultDeclaration") {
      const { declaration } = node;
      const isValue = node.type === "ExportDefaultDeclaration" && !(declaration as { id?: unknown }).id;
      if (isValue)
        edits.replace(node.start, this.#parsed.text.indexOf("default", node.start) + "default".length, ";0,");
      else edits.replace(node.start, declaration?.start ?? node.end, ";");
      if (declaration && isValue) this.#visit(declaration, false);
      else if (declaration) this.#topLevel(declaration);
    } else {
      this.#returns = [];
      this.#visit(node, true);
      this.#declare(node);
      if (this.#returns.length > 0) this.#leaveByThrowing(node);
    }
  }

  #visit(node: AnyNode, isGlobal: boolean): void {
    if (node.type === "ImportExpression") this.#edits.insert(node.start, `${SUPPORT}.`);
    if (isGlobal && node.type === "ReturnStatement") this.#returns.push(node);
    if (isGlobal && node.type === "VariableDeclaration" && node.kind === "var")
      this.#permanent.push(...node.declarations.flatMap(({ id }) => namesIn(id)));
    const staysGlobal = isGlobal && !OWN_SCOPE.test(node.type);
    forEachChild(node, (child) => this.#visit(child, staysGlobal));
  }

  #declare(node: AnyNode): void {
    if (node.type === "FunctionDeclaration" && node.id) {
      this.#permanent.push(node.id.name);
    } else if (node.type === "ClassDeclaration" && node.id && !this.#declareLexical([node.id.name])) {
      this.#edits.insert(node.start, `var ${node.id.name} = `);
      this.#edits.insert(node.end, ";");
    } else if (node.type === "VariableDeclaration" && node.kind !== "var") {
      if (this.#declareLexical(node.declarations.flatMap(({ id }) => namesIn(id)))) return;
      this.#edits.replace(node.start, node.start + node.kind.length, "var");
      for (const { init, end } of node.declarations) if (!init) this.#edits.insert(end, " = undefined");
    }
  }

  /** Gives false when one of the names is permanent, so that only `var` can declare them. */
  #declareLexical(names: readonly string[]): boolean {
    const isFree = !names.some((name) => this.#taken.includes(name));
    (isFree ? this.#lexical : this.#permanent).push(...names);
    return isFree;
  }

  #importing({ specifiers, source }: ImportDeclaration): string {
    const exported = specifiers.map((part) => {
      if (part.type !== "ImportSpecifier") return "default";
      return part.imported.type === "Identifier" ? part.imported.name : part.imported.value;
    });
    const locals = specifiers.map(({ local }) => local.name);
    const fields = locals.map((local, index) => `${JSON.stringify(exported[index])}: ${local}`);
    const module = `${SUPPORT}.require(${source.raw}, ${JSON.stringify(exported)})`;
    return `${this.#declareLexical(locals) ? "const" : "var"} {${fields.join(", ")}} = ${module};`;
  }

  /** A script cannot return. It breaks out of the statement, past the code's own `catch`, and only then throws. */
  #leaveByThrowing(statement: AnyNode): void {
    const edits = this.#edits;
    edits.insert(statement.start, "$stay: { let $value; $leave: { ");
    for (const { start, end, argument } of this.#returns) {
      edits.replace(start, start + "return".length, argument ? "{ $value = (" : "{ $value = undefined");
      if (argument) edits.insert(this.#parsed.text[end - 1] === ";" ? end - 1 : end, ")");
      edits.insert(end, "; break $leave; }");
    }
    edits.insert(statement.end, `; break $stay; } throw new ${SUPPORT}.Return($value); }`);
  }
}
