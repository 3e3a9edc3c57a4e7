import { parseInstruction } from "../../runtime/agents/model/instruction.js";
import { MAX_SEARCHES } from "../diagnostics/suggest.js";
import type { ConfigField } from "./config-field.js";
import type { AddNote, Draft } from "./draft.js";
import { textWithoutTokens } from "./secrets.js";

/** To ADK, any number of braces is a placeholder, unless `$` or `\` stands before it. */
const ADK_BRACES = /(?<![${\\])\{+([^{}]*)\}+/g;
const ADK_NAME = /^(?:artifact\..*|(?:(?:app|user|temp):)?[\p{XID_Start}_]\p{XID_Continue}*\??)$/u;

export function importInstruction(draft: Draft, config: ConfigField, addNote: AddNote): string {
  const field = config.required("instruction");
  const text = textWithoutTokens(field, addNote);
  let converted = "";
  let from = 0;
  for (const { 0: written, 1: inside = "", index } of text.matchAll(ADK_BRACES)) {
    if (!ADK_NAME.test(inside.trim())) continue;
    const placeholder = parseInstruction(`{${inside.trim()}}`).find((piece) => typeof piece !== "string");
    if (!placeholder) {
      addNote(field, `${written} cannot be a placeholder here, and stays as text`);
      continue;
    }
    if (placeholder.source === "state" && !draft.reads.has(placeholder.name)) {
      // Each search reads the instruction again, so later keys point at the whole instruction and not at their own
      // line.
      const isSearched = draft.reads.size < MAX_SEARCHES;
      draft.reads.set(
        placeholder.name,
        isSearched ? field.source.placeOf({ within: field.path, text: written }) : field.place,
      );
    }
    converted += asLiteral(text.slice(from, index)) + placeholder.text;
    from = index + written.length;
  }
  return staticPart(config.get("static_instruction"), addNote) + converted + asLiteral(text.slice(from));
}

function staticPart(field: ConfigField, addNote: AddNote): string {
  if (!field.isSet) return "";
  if (typeof field.value !== "string") {
    addNote(field, "static_instruction is left out, since it is not plain text; add its text to the instruction");
    return "";
  }
  addNote(field, "static_instruction now opens the instruction, and both are sent as the system prompt");
  return `${asLiteral(textWithoutTokens(field, addNote)).trimEnd()}\n\n`;
}

/** Doubles the braces that a spec would read as a placeholder. */
function asLiteral(text: string): string {
  return text.replace(/\$\{\{?|\{[^{}\s]*\}/g, (braces) =>
    parseInstruction(braces).some((piece) => typeof piece !== "string") ? `{${braces}}` : braces,
  );
}
