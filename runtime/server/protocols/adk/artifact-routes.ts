import { setImmediate } from "node:timers/promises";
import { mimeTypeOf, type Part } from "../../../core/content.js";
import type { SessionKey } from "../../../core/store.js";
import type { Runner } from "../../../runner.js";
import { ArtifactView } from "../../../session/artifacts/artifact-view.js";
import { requireSession } from "../../admission/admission.js";
import type { Exchange } from "../../exchange.js";
import { HttpError } from "../../failure.js";
import { type Route, route } from "../../protocol.js";
import { readUpload } from "../../request/upload.js";
import { storedResponse } from "../../response/sliced-response.js";
import { artifactBody, artifactFrom } from "./artifact-content.js";
import { type ArtifactQuery, nameFrom, queryFrom } from "./artifact-path.js";
import { SESSION, sessionOf } from "./paths.js";

const ARTIFACTS = `${SESSION}/artifacts`;

interface Target {
  readonly artifacts: ArtifactView;
  readonly key: SessionKey;
  readonly name: string;
}

export const artifactRoutes: readonly Route[] = [
  route("GET", ARTIFACTS, async (exchange) => exchange.http.json(await artifactsOf(exchange).artifacts.list())),

  route("POST", ARTIFACTS, async (exchange) => {
    const { runner, key, artifacts } = artifactsOf(exchange);
    await requireSession(runner, key);
    const { name, part } = artifactFrom(await readUpload(exchange));
    const version = await artifacts.save(name, part);
    exchange.endTransfer();
    return exchange.http.json(metadataOf({ key, name }, version, part));
  }),

  route("GET", `${ARTIFACTS}/*`, async (exchange) => {
    const { key, artifacts } = artifactsOf(exchange);
    const { name, wants, version = exchange.http.req.query("version") } = await queryFrom(restOf(exchange), artifacts);
    const target = { artifacts, key, name };
    if (wants !== "part") return exchange.http.json(await answer(target, wants, version));
    return storedResponse(exchange, async () => artifactBody(exchange, name, await load(target, versionFrom(version))));
  }),

  route("DELETE", `${ARTIFACTS}/*`, async (exchange) => {
    await artifactsOf(exchange).artifacts.delete(nameFrom(restOf(exchange)));
    return exchange.http.json(null);
  }),
];

function artifactsOf(exchange: Exchange): { runner: Runner; key: SessionKey; artifacts: ArtifactView } {
  const { runner, key } = sessionOf(exchange);
  return { runner, key, artifacts: new ArtifactView(runner.store.artifacts, key) };
}

/** The path after `artifacts/`, still encoded. */
function restOf({ http }: Exchange): string {
  const rest = http.req.path.split("/").slice(ARTIFACTS.split("/").length).join("/");
  if (rest === "") throw new HttpError(404, "Not Found");
  return rest;
}

async function answer(target: Target, wants: ArtifactQuery["wants"], given: string | undefined): Promise<object> {
  const versions = await target.artifacts.versions(target.name);
  if (wants === "versions") return versions;
  const describe = async (version: number): Promise<object> => metadataOf(target, version, await load(target, version));
  if (wants === "metadata") return describe(versionFrom(given) ?? versions.at(-1) ?? 0);
  const described: object[] = [];
  for (const version of versions) {
    described.push(await describe(version));
    // A store may load without waiting for anything, and other requests must get their turn.
    await setImmediate();
  }
  return described;
}

function versionFrom(text = "latest"): number | undefined {
  if (text === "latest") return undefined;
  if (!/^\d{1,9}$/.test(text)) throw new HttpError(400, 'a version is a whole number, or "latest"');
  return Number(text);
}

async function load({ artifacts, name }: Target, version: number | undefined): Promise<Part> {
  const part = await artifacts.load(name, version);
  if (!part) throw new HttpError(404, `Artifact not found: ${name}`);
  return part;
}

function metadataOf({ key, name }: Pick<Target, "key" | "name">, version: number, part: Part): object {
  const path = ["apps", key.appName, "users", key.userId, "sessions", key.sessionId, "artifacts", name];
  // A lone surrogate, which has no URL form, becomes U+FFFD on its way through UTF-8.
  const escaped = path.map((segment) => encodeURIComponent(Buffer.from(segment).toString()));
  return {
    version,
    canonicalUri: `artifact://${escaped.join("/")}/versions/${version}`,
    customMetadata: part.fileData ? { fileUri: part.fileData.fileUri } : {},
    mimeType: mimeTypeOf(part) ?? "text/plain",
  };
}
