import { getOwn, isRecord } from "../../values/json.js";
import { artifactBytes, essenceOf } from "../../values/media.js";
import { typeOfFile, UNKNOWN_TYPE } from "../../values/mime-type.js";
import { type ApiCall, unsendable } from "./api-call.js";
import type { ExactJson } from "./arguments.js";
import { FORM_TYPE, JSON_TYPE, MULTIPART_TYPE } from "./media-types.js";
import type { ApiEncoding } from "./operation.js";
import { type Pair, percentEncoded, styledPairs, textOf, unescaped } from "./styles.js";

export interface RequestBody {
  readonly content: string | Blob | FormData;
  readonly type?: string;
}

export async function bodyOf(call: ApiCall): Promise<RequestBody | undefined> {
  const { body: value } = call.args;
  if (value === undefined) return undefined;
  const { type = JSON_TYPE, file, fields } = call.operation.body ?? {};
  if (file) {
    const content = await fileOf(value, type, call);
    return { content, type: content.type };
  }
  const essence = essenceOf(type);
  if (!isRecord(value) || (essence !== FORM_TYPE && essence !== MULTIPART_TYPE))
    return { content: textOf(value, type), type };
  const given = Object.entries(value).filter(([, field]) => field !== null);
  if (essence === FORM_TYPE) {
    const pairs = given.flatMap(([name, field]) => fieldPairs(name, field, getOwn(fields, name), percentEncoded));
    return { content: pairs.map((pair) => pair.join("=")).join("&"), type };
  }
  const content = new FormData();
  for (const [name, field] of given) {
    const encoding = getOwn(fields, name);
    if (encoding?.file) for (const one of [field].flat()) content.append(name, await fileOf(one, encoding.type, call));
    else for (const [key, text] of fieldPairs(name, field, encoding, unescaped)) content.append(key, text);
  }
  return { content };
}

function fieldPairs(
  name: string,
  value: ExactJson,
  encoding: ApiEncoding = {},
  encode: (text: string) => string,
): Pair[] {
  const hasStyle = encoding.style !== undefined || encoding.explode !== undefined;
  return styledPairs(name, value, isRecord(value) && !hasStyle ? { type: JSON_TYPE, ...encoding } : encoding, encode);
}

/** `declared` is the media type that the document asks for. The file's own takes the place of a range or a list. */
async function fileOf(value: ExactJson, declared = "*", call: ApiCall): Promise<File> {
  const typeOr = (own: string): string => (/[*,]/.test(declared) ? own : declared);
  if (isRecord(value)) {
    const name = String(value.filename ?? "file.txt");
    return new File([textOf(value.text ?? "")], name, { type: typeOr(typeOfFile(name)) });
  }
  const name = textOf(value);
  const artifact = await call.ctx.artifacts.load(name);
  const bytes = artifact && artifactBytes(artifact);
  if (!bytes)
    throw unsendable(call, `no artifact ${JSON.stringify(name)}; give an artifact's name, or { "text": "…" }`);
  const own = artifact.inlineData?.mimeType ?? UNKNOWN_TYPE;
  const type = typeOr(own === UNKNOWN_TYPE ? typeOfFile(name) : own);
  return new File([bytes], name.replace(/^user:|.*\//gs, ""), { type });
}
