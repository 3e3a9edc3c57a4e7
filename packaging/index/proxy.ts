/** The parts of a response that Node's `fetch` and undici's have in common. */
interface Reply extends Pick<Response, "status" | "ok" | "url"> {
  readonly headers: Pick<Headers, "get">;
  readonly body: AsyncIterable<Uint8Array> | null;
}

/**
 * Makes a GET request by the route that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` give, which Node's own `fetch`
 * ignores. The caller must abort `signal` once it is done with the reply, to close the connection to the proxy.
 */
export async function fetchByProxy(url: string, headers: Record<string, string>, signal: AbortSignal): Promise<Reply> {
  const [httpProxy, httpsProxy] = [proxyIn("HTTP_PROXY"), proxyIn("HTTPS_PROXY")];
  if (!httpProxy && !httpsProxy) return fetch(url, { headers, signal });

  const undici = await import("undici");
  signal.throwIfAborted();
  // Many proxies open tunnels only to port 443, so a plain HTTP request is handed to the proxy as it is.
  const dispatcher = new undici.EnvHttpProxyAgent({ httpProxy, httpsProxy, proxyTunnel: false });
  signal.addEventListener("abort", () => void dispatcher.destroy());
  return undici.fetch(url, { headers, signal, dispatcher });
}

/** As in pip, the lower-case variable comes first, and an address may leave out `http://`. */
export function proxyIn(variable: string): string {
  const written = process.env[variable.toLowerCase()] ?? process.env[variable] ?? "";
  if (written === "") return "";
  const address = written.includes("://") ? written : `http://${written}`;
  if (!URL.canParse(address)) throw new Error(`${variable} must be a URL`);
  return address;
}
