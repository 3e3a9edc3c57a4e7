import { createHash, timingSafeEqual } from "node:crypto";
import { AdkError } from "../core/error.js";
import type { StateSchema } from "../core/state.js";
import { getOwn } from "../values/json.js";
import { HttpError } from "./failure.js";

/** An end user, who reaches only their own sessions. */
export interface Caller {
  readonly userId: string;
  /** What their runs hold. `approve` lets them approve a paused call. */
  readonly scopes: readonly string[];
}

/** Says who sent a request, from its headers. Nothing means 401. */
export type Authenticate = (request: Request) => Caller | null | undefined | Promise<Caller | null | undefined>;

export interface Credentials {
  /** The operator's credential, sent as `Authorization: Bearer TOKEN`. It reaches everything. */
  readonly token?: string | undefined;
  readonly authenticate?: Authenticate | undefined;
}

/** What one request may do. */
export class Access {
  /** Absent for the operator. */
  readonly caller: Caller | undefined;

  constructor(caller?: Caller) {
    this.caller = caller;
  }

  checkUser(userId: string): void {
    if (this.caller && this.caller.userId !== userId) throw new HttpError(403, "these are another user's sessions");
  }

  checkState(state: object, schema: StateSchema | undefined): void {
    const closed = this.caller && Object.keys(state).find((key) => !getOwn(schema, key)?.client);
    if (closed !== undefined) {
      throw new HttpError(403, `the state key ${JSON.stringify(closed)} is not marked "client: true"`);
    }
  }

  checkSuppliesEvents(): void {
    if (this.caller) throw new HttpError(403, "only the operator may supply events");
  }

  checkApproves(): void {
    if (this.caller && !this.caller.scopes.includes("approve")) {
      throw new HttpError(403, 'approving a call needs the scope "approve"');
    }
  }
}

const OPERATOR = new Access();

export function accessBy({ token, authenticate }: Credentials): (request: Request) => Promise<Access> {
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    throw new AdkError("config", "the token must be printable ASCII with no spaces, and not empty");
  }
  // Digests have one length, so the comparison tells nothing of the token's.
  const expected = token === undefined ? undefined : digest(token);
  return async (request) => {
    if (!expected && !authenticate) return OPERATOR;
    const bearer = /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
    if (expected && bearer !== undefined && timingSafeEqual(expected, digest(bearer))) return OPERATOR;
    const caller = await authenticate?.(request);
    if (!caller) throw new HttpError(401, "the credential is missing or wrong", { "www-authenticate": "Bearer" });
    // A run that is given no list would hold every scope.
    if (typeof caller.userId !== "string" || caller.userId === "" || !Array.isArray(caller.scopes)) {
      throw new AdkError("config", "authenticate must return { userId, scopes }, or nothing");
    }
    return new Access(caller);
  };
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
