import type { ConfigField } from "./config-field.js";
import type { AddNote } from "./draft.js";

const KNOWN_TOKEN =
  /\b(?:sk[-_](?=[\w-]{0,40}\d)[\w-]{12,}|(?:gh[pousr]|github_pat|ntn|hf)_\w{16,}|glpat-[\w-]{16,}|AKIA[A-Z0-9]{16}|AIza[\w-]{20,}|xox[abprs]-[\w-]+|eyJ[\w-]{8,512}\.[\w.-]+)|(?<=:\/\/[^\s/:@]{1,64}:)[^\s/@]{1,256}(?=@)|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*/g;
const SECRET_WORD =
  /key|token|secret|passw|passphrase|pwd|credential|auth|bearer|cookie|header|(?<![a-z])(pass|pat|pin|sig|dsn)(?![a-z])/i;

export function namesSecret(name: string): boolean {
  return SECRET_WORD.test(name);
}

/** When in doubt this says yes, since hiding a harmless value costs only one environment variable. */
export function mayHoldSecret(text: string): boolean {
  const hasRandomRun = (text.match(/[A-Za-z0-9+_]{16,}|[0-9a-f-]{32,}/g) ?? []).some(
    (run) => /\d/.test(run) || (run.match(/[a-z][A-Z]/g) ?? []).length > 3,
  );
  const hasLabel = /[=:\s]/.test(text) && namesSecret(text.replace(/:\/\/[^/\s]*/, ""));
  const hasPrivateUrlPart = text.includes("://") && /[@?#;]/.test(text);
  return hasRandomRun || hasLabel || hasPrivateUrlPart || text.search(KNOWN_TOKEN) >= 0;
}

/**
 * Returns a field's text with everything that has the shape of a known token redacted. The rest of the prose is kept.
 */
export function textWithoutTokens(field: ConfigField, addNote: AddNote): string {
  const text = field.text().replace(KNOWN_TOKEN, "REDACTED");
  if (text !== field.text()) addNote(field, `${field.key} holds what looks like a secret, which is now REDACTED`);
  return text;
}
