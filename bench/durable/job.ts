import type { Task } from "../loops/task.js";

/** Opens a SQLite file or a PostgreSQL URL. The function that it gives runs a task in a new session, and gives the answer. */
export type DurableLoop = (location: string) => Promise<(task: Task) => Promise<string | undefined>>;

export const isPostgres = (location: string): boolean => location.startsWith("postgres://");
