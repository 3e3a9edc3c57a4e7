import { createRequire } from "node:module";
import type * as TsMorph from "ts-morph";

// ts-morph is required, since importing a CommonJS file makes Node scan all 9 MB of it for exports first.
const tsMorph: typeof TsMorph = createRequire(import.meta.url)("ts-morph");
const { IndentationText, NewLineKind, Project, Writers, ts } = tsMorph;

export const StructureKind: typeof TsMorph.StructureKind = tsMorph.StructureKind;
export const VariableDeclarationKind: typeof TsMorph.VariableDeclarationKind = tsMorph.VariableDeclarationKind;

const project = new Project({
  useInMemoryFileSystem: true,
  skipLoadingLibFiles: true,
  manipulationSettings: { indentationText: IndentationText.TwoSpaces, newLineKind: NewLineKind.LineFeed },
});

/** The text of a module, with a blank line before each statement but its imports. */
export function printModule(statements: readonly TsMorph.StatementStructures[]): string {
  const blankLine: TsMorph.WriterFunction = (writer) => writer.blankLineIfLastNot();
  const file = project.createSourceFile("module.ts", {
    statements: statements.flatMap((statement, index): (TsMorph.StatementStructures | TsMorph.WriterFunction)[] =>
      index === 0 || statement.kind === StructureKind.ImportDeclaration ? [statement] : [blankLine, statement],
    ),
  });
  const text = withoutHangingIndents(file.compilerNode);
  file.forget();
  return text;
}

/** The text of an object type, for use in a statement that `printModule` prints. */
export function printObjectType(properties: TsMorph.OptionalKind<TsMorph.PropertySignatureStructure>[]): string {
  const writer = project.createWriter();
  Writers.objectType({ properties })(writer);
  return writer.toString();
}

/**
 * ts-morph indents all but the first line of an alias or a property by one more level, so that a closing
 * brace does not line up with its opening line. This takes that level away, far more quickly than `formatText` would.
 */
function withoutHangingIndents(file: TsMorph.ts.SourceFile): string {
  const lines = file.text.split("\n");
  const lineAt = (position: number): number => file.getLineAndCharacterOfPosition(position).line;
  const visit = (node: TsMorph.ts.Node): void => {
    if (ts.isTypeAliasDeclaration(node) || ts.isPropertySignature(node)) {
      const [first, last] = [lineAt(node.getStart(file)), lineAt(node.end)];
      for (let line = first + 1; line <= last; line++) lines[line] = lines[line]?.replace(/^ {2}/, "") ?? "";
    }
    ts.forEachChild(node, visit);
  };
  visit(file);
  return lines.join("\n");
}
