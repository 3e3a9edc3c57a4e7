import { mimeTypeOf, type Part } from "../../core/content.js";
import type { SessionKey } from "../../core/store.js";
import { ArtifactView } from "../../session/artifact-view.js";
import { bodyOf, type Exchange, type Routes, requireSession, SESSION, type Service, sessionOf } from "../exchange.js";
import { HttpError } from "../failure.js";
import { Fields } from "./fields.js";
import { partFrom } from "./from-wire.js";
import { wirePart } from "./to-wire.js";

const ARTIFACTS = `${SESSION}/artifacts`;
const ARTIFACT = `${ARTIFACTS}/:name`;

interface Target {
  readonly artifacts: ArtifactView;
  readonly key: SessionKey;
  readonly name: string;
}

export function addArtifactRoutes(routes: Routes, service: Service): void {
  const answer =
    (work: (target: Target, version: string | undefined) => Promise<object | null>) =>
    async (exchange: Exchange): Promise<Response> => {
      const { runner, key } = sessionOf(exchange, service);
      const { req } = exchange;
      const target = { artifacts: new ArtifactView(runner.store.artifacts, key), key, name: req.param("name") ?? "" };
      return exchange.json(await work(target, req.param("version") ?? req.query("version")));
    };
  const list = answer(({ artifacts }) => artifacts.list());
  const versions = answer(({ artifacts, name }) => artifacts.versions(name));
  const read = answer(async (target, version) => wirePart(await load(target, versionFrom(version))));
  const describeOne = answer(async (target, given) => {
    const version = versionFrom(given) ?? (await target.artifacts.versions(target.name)).at(-1) ?? 0;
    return metadataOf(target, version, await load(target, version));
  });
  const describeAll = answer(async (target) => {
    const described: object[] = [];
    for (const version of await target.artifacts.versions(target.name)) {
      described.push(metadataOf(target, version, await load(target, version)));
    }
    return described;
  });
  const remove = answer(({ artifacts, name }) => artifacts.delete(name).then(() => null));

  routes.get(ARTIFACTS, list);
  routes.get(ARTIFACT, read);
  routes.get(`${ARTIFACT}/versions`, versions);
  routes.get(`${ARTIFACT}/versions/metadata`, describeAll);
  routes.get(`${ARTIFACT}/versions/:version`, read);
  routes.get(`${ARTIFACT}/versions/:version/metadata`, describeOne);
  routes.delete(ARTIFACT, remove);

  routes.post(ARTIFACTS, async (exchange) => {
    const { runner, key } = sessionOf(exchange, service);
    const body = new Fields(await bodyOf(exchange, service));
    const name = body.name("filename");
    const part = partFrom(body.object("artifact") ?? body.refuse("artifact"));
    if (Object.keys(body.data("customMetadata") ?? {}).length > 0) body.refuse("customMetadata", "is not supported");
    await requireSession(runner, key);
    const version = await new ArtifactView(runner.store.artifacts, key).save(name, part);
    return exchange.json(metadataOf({ key, name }, version, part));
  });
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
    customMetadata: {},
    mimeType: mimeTypeOf(part) ?? "text/plain",
  };
}
