import type { Memory, MemoryEntry } from "../../core/store.js";
import { missingSession } from "../missing-session.js";
import { MAX_QUERY_WORDS, wordsOf } from "../words.js";
import { BrokenConstraint, type Database, FOR_SHARE, type Statement } from "./database.js";
import { MEMORY_COST } from "./deletion.js";
import { sessionHash, userHash } from "./keys.js";
import { FORMAT_VERSION } from "./migrations.js";
import { type SizedStatement, writeInSteps } from "./steps.js";

/** PostgreSQL indexes at most 1 MB of terms in a row, and a character can take three bytes. */
const MAX_TERM_CHARACTERS = 300_000;
const REMOVE = "DELETE FROM adk_gen_memory WHERE session_key = $1 AND entry = $2";

/** Words are split here, so that every store finds the same ones; the database indexes and ranks them. */
export function sqlMemory(database: Database): Memory {
  const session = `(SELECT key FROM adk_gen_sessions WHERE key = $2 ${FOR_SHARE[database.dialect]})`;
  const add = `INSERT INTO adk_gen_memory (user_key, session_key, entry, terms, format)
    VALUES ($1, ${session}, $3, ${database.fullText.termsFrom("$4")}, ${FORMAT_VERSION})`;
  return {
    async add(user, entries) {
      if (entries.length === 0) return;
      const userKey = userHash(user);
      const statements = entries.map((entry): Statement => {
        const terms = termsOf(userKey, entry.text).join(" ");
        const kept =
          terms.length > MAX_TERM_CHARACTERS ? terms.slice(0, terms.lastIndexOf(" ", MAX_TERM_CHARACTERS)) : terms;
        return [add, userKey, sessionHash({ ...user, sessionId: entry.sessionId }), JSON.stringify(entry), kept];
      });
      await database.write(statements).catch((error: unknown) => {
        throw error instanceof BrokenConstraint ? missingSession() : error;
      });
    },
    async remove(user, entries) {
      const deletion = (entry: MemoryEntry): SizedStatement => ({
        statement: [REMOVE, sessionHash({ ...user, sessionId: entry.sessionId }), JSON.stringify(entry)],
        size: entry.text.length * MEMORY_COST,
      });
      await writeInSteps(database, entries.map(deletion));
    },
    async search(user, query, limit) {
      const userKey = userHash(user);
      const terms = termsOf(userKey, query).slice(0, MAX_QUERY_WORDS);
      const rows =
        terms.length === 0
          ? []
          : await database.read<{ entry: string }>(database.fullText.search(userKey, terms, limit));
      return rows.map(({ entry }) => JSON.parse(entry));
    },
  };
}

/** Each user's words are terms of their own, so that a search costs nothing for other users' text. */
function termsOf(userKey: string, text: string): string[] {
  const prefix = userKey.slice(0, 6);
  return wordsOf(text).map((word) => prefix + word);
}
