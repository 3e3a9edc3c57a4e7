import { API_NAMES } from "../abilities.js";
import type { CreateAdapter } from "../adapter.js";
import { readReply } from "../reply/read-reply.js";
import { createClient, isOpenAi, MAX_MIB } from "./client.js";
import { ResponsesReply } from "./responses-reply.js";
import { toResponsesRequest } from "./responses-request.js";

const TYPES = /^(image\/(png|jpeg|gif|webp)|application\/pdf)$/;
const TRY_CHAT = 'If the server has only Chat Completions, give the model "api: chat" under the spec\'s "models".';

export const createAdapter: CreateAdapter = (endpoint) => {
  const { responses } = createClient(endpoint);
  const { origin, declaration } = endpoint;
  return {
    media: { api: API_NAMES.responses, data: TYPES, links: [{ types: TYPES, addresses: /^https?:/ }], maxMiB: MAX_MIB },
    hasWrittenCalls: true,
    wrongPathHint: endpoint.address === undefined ? undefined : TRY_CHAT,
    concessions: ["noStream", "noEncryptedReasoning"],
    // Other servers may ignore `text.format` without a word, as llama.cpp does.
    takesOutputSchema: () => isOpenAi(declaration),
    call(request, conceded, signal) {
      const body = toResponsesRequest(request, origin, conceded);
      // llama.cpp calls a reply complete even when the cap cut it.
      const unreportedCap = isOpenAi(declaration) ? undefined : request.config.maxOutputTokens;
      return readReply(responses.create(body, { signal }).asResponse(), new ResponsesReply(origin, unreportedCap));
    },
  };
};
