import { takenOver } from "../claims.js";
import { BrokenConstraint, type Database, FOR_SHARE, type Statement } from "./database.js";

/** One run's hold on a session. Every write names the token, so a holder that was taken for dead can write no more. */
export interface Lease {
  readonly id: number | string;
  readonly token: string;
  readonly incarnation: string;
  readonly isNew: boolean;
  evictWaiters(): void;
  /** Never rejects. `updated` is the time of the last event that the holder added. */
  release(updated: number | null): Promise<void>;
}

/** Selects the session's id while the lease stands. Its parameters are the lease's id and token. */
export const HELD = "SELECT id FROM adk_gen_sessions WHERE id = $1 AND lease = $2";

/** A statement that breaks a constraint, and so fails its transaction, unless the lease stands. */
export function heldGuard({ dialect }: Database, { id, token }: Lease): Statement {
  return [
    `INSERT INTO adk_gen_format (version) SELECT NULL WHERE NOT EXISTS (${HELD} ${FOR_SHARE[dialect]})`,
    id,
    token,
  ];
}

/** Gives the failure of a guarded write its meaning. */
export async function orTakenOver(write: Promise<unknown>): Promise<void> {
  await write.catch((error: unknown) => {
    throw error instanceof BrokenConstraint ? takenOver(error) : error;
  });
}
