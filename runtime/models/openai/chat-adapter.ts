import { API_NAMES } from "../abilities.js";
import type { CreateAdapter } from "../adapter.js";
import { readReply } from "../reply/read-reply.js";
import type { MediaSupport } from "../request/media.js";
import { ChatReply } from "./chat-reply.js";
import { toChatRequest } from "./chat-request.js";
import { createClient, isOpenAi, MAX_MIB, WEB_IMAGE } from "./client.js";

const MEDIA: MediaSupport = {
  api: API_NAMES.chat,
  data: /^(image\/(png|jpeg|gif|webp)|application\/pdf|audio\/(wav|mpeg|mp3))$/,
  links: [{ types: WEB_IMAGE, addresses: /^https?:/ }],
  maxMiB: MAX_MIB,
};

const OLLAMA_MEDIA: MediaSupport = { api: "Ollama", data: /^image\/(png|jpeg|webp)$/, maxMiB: MAX_MIB };

export const createAdapter: CreateAdapter = (endpoint) => {
  const { completions } = createClient(endpoint).chat;
  const { origin, declaration } = endpoint;
  const isOpenAiItself = isOpenAi(declaration) && endpoint.address === undefined;
  return {
    media: declaration.provider === "ollama" ? OLLAMA_MEDIA : MEDIA,
    hasWrittenCalls: true,
    concessions: [
      "noStreamOptions",
      "noStream",
      "noStrict",
      "noResponseFormat",
      "blankReasoning",
      "noReasoning",
      "noSystemRole",
      ...(declaration.tokenField ? [] : ["olderTokenField" as const]),
    ],
    // Other servers hold the whole reply to the schema's grammar, so the model could never call a tool.
    takesOutputSchema: ({ tools }, conceded) =>
      !conceded.has("noResponseFormat") && (tools.length === 0 || isOpenAi(declaration)),
    call(request, conceded, signal) {
      const body = toChatRequest(request, origin, declaration, conceded);
      return readReply(completions.create(body, { signal }).asResponse(), new ChatReply(origin, isOpenAiItself));
    },
  };
};
