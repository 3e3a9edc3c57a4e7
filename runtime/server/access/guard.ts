import { isIPv4 } from "node:net";
import { AdkError } from "../../core/error.js";
import { HttpError } from "../failure.js";

export interface GuardOptions {
  /** The only host names to answer to. Default: loopback names, or any name once there is a credential. */
  readonly allowedHosts?: readonly string[] | undefined;
  /** The origins of other sites whose pages may call the server, such as `https://app.example.com`. */
  readonly allowedOrigins?: readonly string[] | undefined;
}

export function isLoopback(host: string): boolean {
  const name = host.toLowerCase().replace(/^::ffff:/, "");
  return name === "localhost" || name === "::1" || name === "[::1]" || (isIPv4(name) && name.startsWith("127."));
}

/** Keeps out other sites' pages: `Origin` stops their requests, and `Host` a name that they have pointed at this machine. */
export function guardBy(
  { allowedHosts, allowedOrigins = [] }: GuardOptions,
  hasCredential: boolean,
): (request: Request, peerAddress: string | undefined) => void {
  const hosts = allowedHosts?.map((host) => host.toLowerCase());
  if (!hasCredential && hosts?.some((host) => !isLoopback(host))) {
    throw new AdkError("config", "a host that is not loopback needs a token or an authenticate handler");
  }
  for (const origin of allowedOrigins) {
    if (URL.parse(origin)?.origin !== origin) {
      throw new AdkError("config", `${JSON.stringify(origin)} is not an origin, such as https://app.example.com`);
    }
  }
  return ({ headers, url }, peerAddress) => {
    if (!hasCredential && peerAddress !== undefined && !isLoopback(peerAddress)) {
      throw new HttpError(403, "this server has no credential, so it answers only its own machine");
    }
    const host = (headers.get("host") ?? new URL(url).host).toLowerCase();
    const name = host.replace(/:\d*$/, "");
    if (!(hosts ? hosts.includes(name) : hasCredential || isLoopback(name))) {
      throw new HttpError(403, "this server does not answer to that Host");
    }
    const origin = headers.get("origin");
    if (origin !== null && URL.parse(origin)?.host !== host && !allowedOrigins.includes(origin)) {
      throw new HttpError(403, "requests from that Origin are not allowed");
    }
  };
}
