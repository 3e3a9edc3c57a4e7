import { DatabaseSync } from "@photostructure/sqlite";
import pg from "pg";
import { type DurableLoop, isPostgres } from "./job.js";

const CREATE = "CREATE TABLE log (position INTEGER PRIMARY KEY, entry TEXT NOT NULL)";

type Append = (position: number, entry: string) => unknown;

/** The least that a durable step can do: store the call before it runs, and its result before the model is asked again. */
export const loop: DurableLoop = async (location) => {
  const append = isPostgres(location) ? await onPostgres(location) : onSqlite(location);
  let position = 0;
  return async (task) => {
    for (let call = task.nextCall(); call; call = task.nextCall()) {
      await append(position++, JSON.stringify(call));
      await append(position++, JSON.stringify(task.add(call.args)));
    }
    return "done";
  };
};

function onSqlite(file: string): Append {
  const database = new DatabaseSync(file);
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; ${CREATE}`);
  const insert = database.prepare("INSERT INTO log VALUES (?, ?)");
  // The driver closes a database that nothing but its statements refers to.
  return Object.assign<Append, object>((...values) => insert.run(...values), { database });
}

async function onPostgres(url: string): Promise<Append> {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(CREATE);
  return (...values) => client.query({ name: "append", text: "INSERT INTO log VALUES ($1, $2)", values });
}
