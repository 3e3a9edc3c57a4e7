import { once } from "node:events";
import { connect, createSecureServer } from "node:http2";
import { expect, onTestFinished } from "vitest";
import { Folder, scratchDir } from "../support/scratch.js";

const UNAUTHENTICATED = 16;

/** The development server has no TLS and no keys, so this stands before it. `env` holds the settings that it admits. */
export async function gatewayTo(address: string) {
  const folder = new Folder(scratchDir());
  const certify = (name: string, ...more: string[]) => {
    const key = `-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key`;
    const args = `req -x509 ${key} -out ${name}.pem -subj /CN=${name}`.split(" ");
    expect(folder.exec("openssl", [...args, ...more])).toMatchObject({ status: 0 });
  };
  certify("ca");
  const signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE".split(" ");
  for (const name of ["server", "client"]) certify(name, ...signed, "-addext", `subjectAltName=DNS:${name}.test`);

  const upstream = connect(`http://${address}`).on("error", () => {});
  const [key, cert, ca] = ["server.key", "server.pem", "ca.pem"].map((file) => folder.read(file));
  const server = createSecureServer({ key, cert, ca, requestCert: true }).on("stream", (stream, headers) => {
    stream.on("error", () => {});
    if (headers.authorization !== "Bearer PRIVATE-key") {
      const refusal = { "content-type": "application/grpc", "grpc-status": UNAUTHENTICATED, "grpc-message": "bad key" };
      return stream.respond(refusal, { endStream: true });
    }
    const { authorization: _, ...others } = headers;
    const sent = upstream.request({ ...others, ":scheme": "http" }).on("error", () => stream.destroy());
    let trailers = {};
    sent.on("trailers", (given) => {
      trailers = given;
    });
    sent.on("response", (head) => {
      if (stream.destroyed) return;
      if ("grpc-status" in head) return stream.respond(head, { endStream: true });
      stream.respond(head, { waitForTrailers: true });
      sent.pipe(stream).on("wantTrailers", () => stream.sendTrailers(trailers));
    });
    stream.on("close", () => sent.destroy()).pipe(sent);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    upstream.destroy();
  });
  const env = {
    TEMPORAL_API_KEY: "PRIVATE-key",
    TEMPORAL_TLS_SERVER_NAME: "server.test",
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: folder.path("ca.pem"),
    TEMPORAL_TLS_CLIENT_CERT_PATH: folder.path("client.pem"),
    TEMPORAL_TLS_CLIENT_KEY_PATH: folder.path("client.key"),
  };
  return { address: `127.0.0.1:${server.address().port}`, env };
}
