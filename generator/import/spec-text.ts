import { Document, isMap, isScalar, visit } from "yaml";
import type { Draft, DraftSection, Note } from "./draft.js";

const SECTIONS: readonly DraftSection[] = ["types", "state", "functions", "mcp", "agents"];
const WIDTH = 114;

/** Wraps text as a YAML comment. Line breaks become spaces, so that a config's text cannot end the comment. */
function commentOf(text: string): string {
  const lines = text.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, " ").match(new RegExp(`\\S.{0,${WIDTH}}(?= |$)|\\S+`, "g"));
  return ` ${lines?.join("\n   ")}`;
}

/** The spec, with each note as a comment above the entry that it is about. */
export function specText(draft: Draft, root: string, notes: readonly Note[], schemaPath: string): string {
  const sections = SECTIONS.filter((section) => draft[section].size > 0);
  const document = new Document(
    { version: 1, root, ...Object.fromEntries(sections.map((section) => [section, draft[section]])) },
    { aliasDuplicateObjects: false },
  );
  const comments = new Map<string, string[]>();
  for (const { section, name, place, message } of notes) {
    const lines = comments.get(`${section} ${name}`) ?? [];
    lines.push(commentOf(`${place.file}:${place.line}: ${message}`));
    comments.set(`${section} ${name}`, lines);
  }
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every(isScalar) && list.items.join(", ").length < 90;
    },
    Map(_, map) {
      map.flow = map.items.length === 1 && map.has("from_env");
    },
    Pair(_, { key }, ancestors) {
      // A top-level key has only the document and its map above it.
      if (isScalar(key) && ancestors.length === 2) key.spaceBefore = sections.some((section) => section === key.value);
    },
  });
  for (const section of sections) {
    const entries = document.get(section);
    for (const [index, { key }] of isMap(entries) ? entries.items.entries() : []) {
      if (!isScalar(key)) continue;
      key.commentBefore = comments.get(`${section} ${key.value}`)?.join("\n") ?? null;
      key.spaceBefore = index > 0;
    }
  }
  const body = document.toString({ lineWidth: 0, blockQuote: "literal", flowCollectionPadding: false });
  return `# yaml-language-server: $schema=${schemaPath}\n# Imported from Google ADK. The comments give the file and line of all that differs, and TODO marks a stub.\n${body}`;
}
