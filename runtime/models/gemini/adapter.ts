import { type GenerateContentParameters, GoogleGenAI, type GoogleGenAIOptions } from "@google/genai";
import { API_NAMES } from "../abilities.js";
import type { CreateAdapter, Endpoint } from "../adapter.js";
import { isOnVertex } from "../environment.js";
import { readReply } from "../reply/read-reply.js";
import type { MediaSupport } from "../request/media.js";
import { type Transport, transportTo } from "../transport.js";
import { GeminiReply } from "./reply.js";
import { toGeminiRequest } from "./request.js";

const TYPES = /^(image\/(png|jpeg|webp|heic|heif)|application\/(pdf|json)|(audio|video|text)\/.+)$/;

const MEDIA: MediaSupport = {
  api: API_NAMES.gemini,
  data: TYPES,
  links: [{ types: TYPES, addresses: /^(https?:|gs:|files\/)/ }],
  maxMiB: { file: 100, image: 100 },
};

export const createAdapter: CreateAdapter = (endpoint) => {
  const options = clientOptions(endpoint);
  const transport = transportTo(endpoint.address, endpoint.declaration.headers);
  const { models } = quietClient({
    ...options,
    ...(transport.baseURL && { httpOptions: { baseUrl: transport.baseURL } }),
  });
  // Vertex is another service, with signatures and call ids of its own.
  const origin = options.vertexai ? { ...endpoint.origin, source: "gemini vertex" } : endpoint.origin;

  /** The SDK cannot hand over a response unread, and would round its integers. So it is given an empty one to read. */
  const send = async (body: GenerateContentParameters, stream: boolean, signal: AbortSignal): Promise<Response> => {
    let answer = Response.error();
    const fetch: Transport["fetch"] = async (url, init) => {
      answer = await transport.fetch(url, { ...init, signal });
      return Response.json({});
    };
    const sent = { ...body, config: { ...body.config, httpOptions: { ...body.config?.httpOptions, fetch } } };
    await (stream ? models.generateContentStream(sent) : models.generateContent(sent));
    return answer;
  };

  return {
    media: MEDIA,
    concessions: ["noStream", "lowOrHighThinking", "thinkingBudget"],
    parameterName: /^[A-Za-z_]\w{0,63}$/,
    // With both, some models refuse the request, and others call tools without end.
    takesOutputSchema: ({ tools, config }) => tools.length === 0 && !config.webSearch,
    call: (request, conceded, signal) =>
      readReply(
        send(toGeminiRequest(request, origin, conceded, options.vertexai), !conceded.has("noStream"), signal),
        new GeminiReply(origin),
      ),
  };
};

/** On Vertex the constructor tells standard output which credential it chose, and has no setting against that. */
function quietClient(options: GoogleGenAIOptions): GoogleGenAI {
  const { debug } = console;
  console.debug = () => {};
  try {
    return new GoogleGenAI(options);
  } finally {
    console.debug = debug;
  }
}

/** The SDK looks for Google's default credentials whenever it has no key, so only a Vertex project goes without one. */
export function clientOptions(endpoint: Endpoint): GoogleGenAIOptions {
  const { key, variable } = endpoint;
  // The SDK's default differs between its major versions, and previews come to this one first.
  if (!isOnVertex(endpoint)) return { vertexai: false, apiVersion: "v1beta", apiKey: key ?? "none" };
  const project = variable("GOOGLE_CLOUD_PROJECT");
  if (key === undefined && project)
    return { vertexai: true, project, location: variable("GOOGLE_CLOUD_LOCATION") ?? "global" };
  return { vertexai: true, apiKey: key ?? "none" };
}
