import { once } from "node:events";
import { createServer, get } from "node:http";
import type { AddressInfo } from "node:net";
import { zipSync } from "fflate";
import { onTestFinished, vi } from "vitest";
import { sha256Of } from "../../packaging/install/wheel-cache.js";
import { scratchDir } from "./scratch.js";

/** A real wheel, from a label such as `tiny 1.0`. */
export function wheel(
  label: string,
  requires: string[] = [],
  { tag = "py3-none-any", python = "", yanked = false, extras = [] as string[] } = {},
) {
  const [name = "", version] = label.split(" ");
  const module = name.replaceAll("-", "_");
  const metadata = Buffer.from(
    [
      `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}`,
      ...(python ? [`Requires-Python: ${python}`] : []),
      ...extras.map((extra) => `Provides-Extra: ${extra}`),
      ...requires.map((text) => `Requires-Dist: ${text}`),
      "\nRequires-Dist: only-in-the-description\n",
    ].join("\n"),
  );
  const files = {
    [`${module}.py`]: Buffer.from(`version = "${version}"\n`),
    [`${module}-${version}.dist-info/METADATA`]: metadata,
  };
  const bytes = zipSync(files, { mtime: new Date(2020, 0) });
  const file = `${module}-${version}-${tag}.whl`;
  return { name, version, file, bytes, sha256: sha256Of(bytes), metadata, python, yanked };
}

/**
 * Puts a loopback index, an empty cache and no proxy in the environment until the test ends. The `bare` form has no
 * hashes or metadata.
 */
export async function serveIndex(wheels: ReturnType<typeof wheel>[], form: "json" | "html" | "bare" = "json") {
  const requests: string[] = [];
  const server = createServer(({ url = "" }, response) => {
    requests.push(url);
    const found = wheels.find(({ file }) => url.startsWith(`/files/${file}`));
    const listed = wheels.filter(({ name }) => url === `/simple/${name}/`);
    if (found) return response.end(url.endsWith(".metadata") ? found.metadata : found.bytes);
    if (listed.length === 0) return response.writeHead(404).end();
    if (form !== "json") {
      const anchors = listed.map((one) => anchor(one, form === "bare"));
      return response.setHeader("content-type", "text/html").end(anchors.join("\n"));
    }
    const files = listed.map(({ file, sha256, metadata, python, yanked }) => ({
      filename: file,
      url: `../../files/${file}`,
      hashes: { sha256 },
      "core-metadata": { sha256: sha256Of(metadata) },
      "requires-python": python || null,
      yanked,
    }));
    return response.setHeader("content-type", "application/vnd.pypi.simple.v1+json").end(JSON.stringify({ files }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  vi.stubEnv("PIP_INDEX_URL", `http://127.0.0.1:${(server.address() as AddressInfo).port}/simple`);
  for (const name of ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"]) {
    for (const spelling of [name, name.toLowerCase()]) vi.stubEnv(spelling, undefined);
  }
  vi.stubEnv("ADK_GEN_CACHE_DIR", scratchDir());
  onTestFinished(() => {
    stop();
    vi.unstubAllEnvs();
  });
  return { wheels, requests, stop };
}

/** A loopback proxy for the index of `serveIndex`. It notes each request, and opens no tunnel. */
export async function serveProxy() {
  const index = new URL(process.env.PIP_INDEX_URL);
  const requests: { line: string; credentials: string | undefined }[] = [];
  const note = ({ method, url, headers }) =>
    requests.push({ line: `${method} ${url}`, credentials: headers["proxy-authorization"] });
  const server = createServer((request, response) => {
    note(request);
    get(new URL(new URL(request.url).pathname, index), (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
  }).on("connect", (request, socket) => {
    note(request);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, indexHost: index.host, requests };
}

function anchor({ file, sha256, python, yanked }: ReturnType<typeof wheel>, isBare: boolean) {
  const range = python.replaceAll(">", "&gt;").replaceAll("<", "&#60;");
  const rich = `href="/files/${file}#sha256=${sha256}" data-core-metadata="true" data-requires-python="${range}"`;
  return `<a ${isBare ? `href='/files/${file}'` : rich}${yanked ? " data-yanked" : ""}>${file}</a>`;
}
