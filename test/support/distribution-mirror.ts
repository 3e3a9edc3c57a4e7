import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished, vi } from "vitest";

/** Names a loopback mirror of Pyodide's distribution in the environment, until the test ends. */
export async function serveMirror(files: readonly { file: string; bytes: Uint8Array }[], credentials = "") {
  const requests: { url: string; authorization: string | undefined }[] = [];
  const server = createServer(({ url = "", headers: { authorization } }, response) => {
    requests.push({ url, authorization });
    const found = files.find(({ file }) => url === `/full/${file}`);
    response.writeHead(found ? 200 : 404).end(found?.bytes);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  vi.stubEnv("ADK_GEN_PYODIDE_URL", `http://${credentials}127.0.0.1:${(server.address() as AddressInfo).port}/full`);
  onTestFinished(() => {
    stop();
    vi.stubEnv("ADK_GEN_PYODIDE_URL", undefined);
  });
  return { requests, stop };
}
