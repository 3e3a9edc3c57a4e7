// A process of format 1 may still be running after the upgrade. Its rows name no format, so they get the default of 1.

import { type Dialect, FOR_SHARE } from "./database.js";

const UPGRADED = "a newer adk-gen has upgraded this store, so this process can start no more turns; upgrade it too";
const DELETED = "the session has been deleted, or belongs to a newer adk-gen";

function refuseOutdated(dialect: Dialect, table: string, condition: string, message: string): string {
  const trigger = `CREATE TRIGGER ${table}_outdated BEFORE INSERT ON ${table} FOR EACH ROW WHEN (new.format < 2)`;
  // SQLite's RAISE counts as a broken constraint, after which format 1 saves an artifact again, for ever. A bad JSON
  // path is an ordinary error, which quotes the message.
  const fail = table === "adk_gen_artifacts" ? `json_extract('{}', '${message}')` : `RAISE(ABORT, '${message}')`;
  if (dialect === "sqlite") return `${trigger} BEGIN SELECT ${fail} WHERE ${condition}; END;`;
  return `
    CREATE OR REPLACE FUNCTION ${table}_outdated() RETURNS trigger LANGUAGE plpgsql
      AS $$ BEGIN IF ${condition} THEN RAISE '${message}'; END IF; RETURN new; END $$;
    ${trigger} EXECUTE FUNCTION ${table}_outdated();`;
}

const RESTAMP: Readonly<Record<Dialect, string>> = {
  sqlite: `
    CREATE TRIGGER adk_gen_unstamped AFTER UPDATE OF entry ON adk_gen_state WHEN new.stamp = old.stamp BEGIN
      UPDATE adk_gen_state SET stamp = hex(randomblob(16)) WHERE owner = new.owner AND key = new.key;
    END;`,
  postgres: `
    CREATE OR REPLACE FUNCTION adk_gen_unstamped() RETURNS trigger LANGUAGE plpgsql
      AS $$ BEGIN new.stamp = gen_random_uuid(); RETURN new; END $$;
    CREATE TRIGGER adk_gen_unstamped BEFORE UPDATE OF entry ON adk_gen_state
      FOR EACH ROW WHEN (new.stamp = old.stamp) EXECUTE FUNCTION adk_gen_unstamped();`,
};

/**
 * Such a process is refused a lease, which it takes by an INSERT. The runs that it has begun go on, and a state key
 * that they write gets a new stamp. They can add artifacts and memory only to a session that format 1 created, so
 * neither to one that has been deleted, nor to a new one of the same id.
 */
export function besideFormat1(dialect: Dialect): string {
  const isGone = (key: string): string =>
    `NOT EXISTS (SELECT 1 FROM adk_gen_sessions WHERE key = ${key} AND format < 2 ${FOR_SHARE[dialect]})`;
  const isOfSession = `substr(new.name, 1, 6) <> '"user:'`;
  return `
    ${refuseOutdated(dialect, "adk_gen_sessions", "TRUE", UPGRADED)}
    ${refuseOutdated(dialect, "adk_gen_artifacts", `${isOfSession} AND ${isGone("new.owner")}`, DELETED)}
    ${refuseOutdated(dialect, "adk_gen_memory", isGone("new.session_key"), DELETED)}
    ${RESTAMP[dialect]}`;
}
