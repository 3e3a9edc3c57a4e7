import { type AnyNode, type Options, type Program, parse } from "acorn";
import type { SyntaxProblem } from "../natives.js";
import { forEachChild } from "./tree.js";
import { lineOfNamespaceWithCode, withoutTypes } from "./typescript.js";

/** JavaScript with the lines of the code that it came from, and its tree. */
export interface Parsed {
  readonly text: string;
  readonly program: Program;
}

const OPTIONS: Options = {
  ecmaVersion: "latest",
  allowAwaitOutsideFunction: true,
  allowReturnOutsideFunction: true,
  allowImportExportEverywhere: true,
};
/** `new Set<string>(names)` is also JavaScript, in which it would be two comparisons. */
const TYPE_ARGUMENTS = /(?<=\w)<(?:\w+[<,] ?){0,9}(?:string|number|boolean|any|unknown)\b[^()\n]{0,200}>\(/g;
const STATEMENT_BRACE = /(?:^|; *)(?=\{)/gm;
const EXPRESSION_MARK = "0,";
const UNSUPPORTED = {
  namespace: "A namespace that holds code is not supported. Use an object, or declare its members at the top level.",
  decorator: "Decorators are not supported. Call the function yourself.",
  accessor: "The accessor keyword is not supported. Use a field, or a getter and a setter.",
};

/** Parses JavaScript, or else TypeScript. */
export function parseCode(code: string): Parsed | SyntaxProblem {
  return withFinalObject(code) ?? parseEither(code);
}

/** JavaScript reads a final `{ total, count }` as a block, but whoever ends with one means an object. */
function withFinalObject(code: string): Parsed | undefined {
  const brace = [...code.matchAll(STATEMENT_BRACE)].at(-1);
  if (!brace) return undefined;
  const at = brace.index + brace[0].length;
  const parsed = parseEither(code.slice(0, at) + EXPRESSION_MARK + code.slice(at));
  if ("problem" in parsed) return undefined;
  const last = parsed.program.body.at(-1);
  if (last?.type !== "ExpressionStatement" || last.expression.type !== "SequenceExpression") return undefined;
  const [, object] = last.expression.expressions;
  const isMarked = parsed.text.slice(last.start, object?.start) === EXPRESSION_MARK;
  return isMarked && object?.type === "ObjectExpression" ? parsed : undefined;
}

function parseEither(code: string): Parsed | SyntaxProblem {
  const plain = attempt(code, () => code);
  if (!("problem" in plain) && !hasTypeArguments(plain)) return plain;
  const typed = parseTypeScript(code);
  if (!("problem" in typed) || Object.values(UNSUPPORTED).includes(typed.problem)) return typed;
  // The language in which the parser came further is the one that was meant.
  return "problem" in plain && typed.line > plain.line ? typed : plain;
}

function hasTypeArguments({ text, program }: Parsed): boolean {
  const places = new Set([...text.matchAll(TYPE_ARGUMENTS)].map(({ index }) => index));
  let found = false;
  function visit(node: AnyNode): void {
    found ||= node.type === "BinaryExpression" && places.has(node.left.end);
    forEachChild(node, visit);
  }
  if (places.size > 0) visit(program);
  return found;
}

function parseTypeScript(code: string): Parsed | SyntaxProblem {
  let line: number | undefined;
  const parsed = attempt(code, () => {
    line = lineOfNamespaceWithCode(code, treeOf);
    return withoutTypes(code, treeOf);
  });
  return line === undefined ? parsed : { problem: UNSUPPORTED.namespace, line };
}

function treeOf(text: string): Program {
  return parse(text, OPTIONS);
}

function attempt(code: string, source: () => string): Parsed | SyntaxProblem {
  try {
    const text = source();
    return { text, program: treeOf(text) };
  } catch (error) {
    const { message, loc } = error as { message: string; loc?: { line: number } };
    const line = loc?.line ?? 1;
    return {
      problem: unsupportedIn(code.split("\n")[line - 1] ?? "", message) ?? message.replace(/ \(\d+:\d+\)$/, ""),
      line,
    };
  }
}

/** `line` is the one that the parser stopped on. */
function unsupportedIn(line: string, message: string): string | undefined {
  if (message.startsWith("Unexpected character '@'") && /(?<![\w$])@[\w$(]/.test(line)) return UNSUPPORTED.decorator;
  return /(?:^|[{};]|\b(?:static|public|private|protected|override))\s*accessor +[#\w$]+ *(?:[=:;!?}]|$)/.test(line)
    ? UNSUPPORTED.accessor
    : undefined;
}
