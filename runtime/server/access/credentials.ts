import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { AdkError } from "../../core/error.js";
import type { Awaitable } from "../../core/hooks.js";
import { HttpError } from "../failure.js";
import { Access, type Caller, type EndUser } from "./access.js";

/**
 * Says who sent a request, from its headers. Nothing means 401. On Node's server, `incoming` is the same request as
 * earlier middleware left it, such as with Express's `user` or `session`.
 */
export type Authenticate<Sender extends EndUser = Caller> = (
  request: Request,
  incoming?: IncomingMessage,
) => Awaitable<Sender | null | undefined>;

export interface Credentials {
  /** The operator's credential, sent as `Authorization: Bearer TOKEN`. It reaches everything. */
  readonly token?: string | undefined;
  readonly authenticate?: Authenticate<EndUser> | undefined;
  /** Sends the operator the calls that code makes, with their arguments and results. An end user never gets them. */
  readonly showInnerCalls?: boolean | undefined;
}

export function hasCredential({ token, authenticate }: Credentials): boolean {
  return token !== undefined || authenticate !== undefined;
}

/** Whether the text can be sent as a bearer's token. */
export function isToken(text: string): boolean {
  return /^[!-~]+$/.test(text);
}

/** Returns the function that says what a request may do, or refuses it with 401. */
export function accessBy({
  token,
  authenticate,
  showInnerCalls,
}: Credentials): (...request: Parameters<Authenticate>) => Promise<Access> {
  if (token !== undefined && !isToken(token)) {
    throw new AdkError("config", "the token must be printable ASCII with no spaces, and not empty");
  }
  // Digests have one length, so the comparison tells nothing of the token's.
  const expected = token === undefined ? undefined : digest(token);
  const operator = new Access(undefined, showInnerCalls);
  return async (request, incoming) => {
    if (!expected && !authenticate) return operator;
    const bearer = /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
    if (expected && bearer !== undefined && timingSafeEqual(expected, digest(bearer))) return operator;
    const caller = await authenticate?.(request, incoming);
    if (!caller) throw new HttpError(401, "the credential is missing or wrong", { "www-authenticate": "Bearer" });
    // The list of scopes is required, since a run that is given none holds every scope.
    if (typeof caller.userId !== "string" || caller.userId === "" || !Array.isArray(caller.scopes)) {
      throw new AdkError("config", "authenticate must return { userId, scopes }, or nothing");
    }
    return new Access(caller);
  };
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
