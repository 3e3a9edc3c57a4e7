import type { BaseStore } from "../../core/store.js";
import type { Database } from "./database.js";
import { giveWay } from "./steps.js";

const DAY_SECONDS = 86_400;
/** A process marks a base as used well within the day that an unused one is kept. */
const MARK_EVERY_SECONDS = 3600;

/** PostgreSQL sends bytes as hexadecimal text, which for a whole base could be longer than any string. */
const SLICE_BYTES = 2 ** 23;

const SWEEP = `DELETE FROM adk_gen_bases WHERE used < $1
  AND NOT EXISTS (SELECT 1 FROM adk_gen_images WHERE bases LIKE '%' || adk_gen_bases.hash || '%')`;

/** A base that no image needs is removed when another arrives, once it has gone unused for a day. */
export function sqlBases(database: Database): BaseStore {
  const marks = new Map<string, { at: number; kept: Promise<void> }>();

  async function keep(hash: string, bytes: () => Promise<Uint8Array>, now: number): Promise<void> {
    const marked = await database.write([
      ["UPDATE adk_gen_bases SET used = $2 WHERE hash = $1 RETURNING hash", hash, now],
    ]);
    if (marked.length > 0) return;
    await database.write([
      [SWEEP, now - DAY_SECONDS],
      [
        "INSERT INTO adk_gen_bases (hash, used, bytes) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        hash,
        now,
        await bytes(),
      ],
    ]);
  }

  return {
    keep(hash, bytes) {
      const now = Date.now() / 1000;
      const mark = marks.get(hash);
      if (mark && now - mark.at < MARK_EVERY_SECONDS) return mark.kept;
      const kept = keep(hash, bytes, now);
      marks.set(hash, { at: now, kept });
      kept.catch(() => marks.delete(hash));
      return kept;
    },
    async load(hash) {
      const slices: Uint8Array[] = [];
      for (; ; await giveWay()) {
        const [row] = await database.read<{ slice: Uint8Array | null }>([
          `SELECT substr(bytes, $2, ${SLICE_BYTES}) AS slice FROM adk_gen_bases WHERE hash = $1`,
          hash,
          slices.length * SLICE_BYTES + 1,
        ]);
        if (!row) return undefined;
        if (row.slice) slices.push(row.slice);
        if (row.slice?.length !== SLICE_BYTES) return Buffer.concat(slices);
      }
    },
  };
}
