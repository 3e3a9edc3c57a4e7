import { join } from "node:path";
import { STORE_FOLDER } from "../runtime/app/protected-paths.js";
import type { Store } from "../runtime/core/store.js";
import { InMemoryStore } from "../runtime/stores/in-memory.js";
import { postgresStore, sqliteStore } from "../runtime/stores/sql-stores.js";
import { CommandError, EXIT } from "./exit.js";
import { createFile } from "./output-files.js";

/** `memory`, a `postgres://` URL or the path of a SQLite file. With none of them, the project's own file. */
export async function openStore(address: string | undefined, projectDir: string): Promise<Store> {
  if (address === "memory") return new InMemoryStore();
  if (address === undefined) {
    const store = await sqliteStore(join(projectDir, STORE_FOLDER, "sessions.db"));
    // Users' conversations must not be committed, whatever the project's own ignore file says.
    createFile(join(projectDir, STORE_FOLDER, ".gitignore"), () => "*\n");
    return store;
  }
  if (/^postgres(ql)?:\/\//.test(address)) return postgresStore(address);
  if (/^$|^[a-z][a-z+]+:\/\//i.test(address))
    throw new CommandError("--store takes memory, the path of a SQLite file, or a postgres:// URL", EXIT.usage);
  return sqliteStore(address);
}
