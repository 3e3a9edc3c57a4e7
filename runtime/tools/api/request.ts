import { unescape as percentDecoded } from "node:querystring";
import { isHeaderValue } from "../../values/headers.js";
import { getOwn } from "../../values/json.js";
import { type ApiCall, unsendable } from "./api-call.js";
import type { ExactJson } from "./arguments.js";
import { bodyOf, type RequestBody } from "./body.js";
import { isOpenHeader } from "./headers.js";
import { type ApiPlacement, PATH_VARIABLE } from "./operation.js";
import { detourOf } from "./routes.js";
import { percentEncoded, styledPairs, styledText, unescaped } from "./styles.js";

export interface ApiRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: Headers;
  readonly body?: RequestBody["content"] | undefined;
}

interface Parameter extends ApiPlacement {
  readonly argument: string;
  readonly name: string;
  readonly value: ExactJson;
}

export async function requestOf(call: ApiCall): Promise<ApiRequest> {
  const { operation, endpoint } = call;
  const parameters = parametersOf(call);
  const within = (place: ApiPlacement["in"]): Parameter[] => parameters.filter((one) => one.in === place);
  const [template = "", ownQuery = ""] = operation.path.split(/\?(.*)/s);
  const url = new URL(endpoint.url);
  url.pathname = url.pathname.replace(/\/+$/, "") + pathOf(template, within("path"), call);
  url.search = queryOf([url.search.slice(1), ownQuery], within("query"), call);

  const body = await bodyOf(call);
  const headers = new Headers({ accept: operation.accept ?? "application/json, */*;q=0.8" });
  for (const { argument, name, value, ...encoding } of within("header")) {
    if (!isOpenHeader(name, Object.keys(endpoint.headers))) continue;
    const text = styledText(name, value, encoding, unescaped);
    if (!isHeaderValue(text)) throw unsendable(call, `${argument}: a header holds one line of Latin-1 text`);
    headers.set(name, text);
  }
  if (body?.type !== undefined) headers.set("content-type", body.type);
  for (const [name, value] of Object.entries(endpoint.headers)) headers.set(name, value);
  // Only `fetch` knows the boundary that belongs in a multipart body's type.
  if (body?.content instanceof FormData) headers.delete("content-type");
  return { method: operation.method, url, headers, body: body?.content };
}

/** A parameter that is null is not sent. */
function parametersOf({ operation, args }: ApiCall): Parameter[] {
  return Object.entries(args).flatMap(([argument, value]): Parameter[] => {
    if (argument === "body" || value === null) return [];
    const place = operation.path.includes(`{${argument}}`) ? "path" : "query";
    return [{ in: place, name: argument, ...getOwn(operation.placements, argument), argument, value }];
  });
}

/** Escaping keeps a value within its segment. What no escape can keep from naming another path is refused. */
function pathOf(template: string, parameters: readonly Parameter[], call: ApiCall): string {
  const path = template.replace(PATH_VARIABLE, (_, name: string) => {
    const parameter = parameters.find((one) => one.name === name);
    const text = parameter ? styledText(name, parameter.value, parameter, percentEncoded) : "";
    if (text === "") throw unsendable(call, `${parameter?.argument ?? name}: a part of the path cannot be empty`);
    return text;
  });
  const detour = detourOf(call.operation, path);
  if (detour !== undefined) throw unsendable(call, detour);
  return path;
}

/** `fixed` holds the queries of the base URL and of the operation, whose names no argument may take. */
function queryOf(fixed: readonly string[], parameters: readonly Parameter[], call: ApiCall): string {
  const taken = new URLSearchParams(fixed.join("&"));
  const entries = parameters.flatMap((parameter) => {
    const pairs = styledPairs(parameter.name, parameter.value, parameter, percentEncoded);
    const [clash] = pairs.find(([name]) => taken.has(percentDecoded(name))) ?? [];
    if (clash !== undefined) throw unsendable(call, `${parameter.argument}: ${clash} is set already; leave it out`);
    return pairs.map((pair) => pair.join("="));
  });
  return [...fixed, ...entries].filter(Boolean).join("&");
}
