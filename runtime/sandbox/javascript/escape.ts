import { printable, stringLiteral } from "../../values/printable.js";

/** Writes a property's name for a type, with quotes unless it is an identifier. */
export function memberName(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : stringLiteral(name);
}

/** One line of a doc comment. A leading `@` is escaped, since `@ts-ignore` and its kin act even there. */
export function docLine(line: string): string {
  return printable(line.replaceAll("\t", "  "))
    .replaceAll("*/", "*\\/")
    .replace(/^([\s/*]*)@/, "$1\\@")
    .trimEnd();
}
