import type { Anthropic } from "@anthropic-ai/sdk";
import type { AnthropicSdk } from "../../machine/optional-peer.js";
import { LONGEST_TIMER_MS } from "../../values/units.js";
import { API_NAMES } from "../abilities.js";
import type { Endpoint, ProviderAdapter } from "../adapter.js";
import { readReply } from "../reply/read-reply.js";
import type { MediaSupport } from "../request/media.js";
import { transportTo, withoutHeaders } from "../transport.js";
import { MessageReply } from "./reply.js";
import { toMessagesRequest } from "./request.js";
import { fitsOutputFormat } from "./schemas.js";

/** How often a turn that the server pauses, in the middle of its own tools' work, is continued. */
const MAX_CONTINUATIONS = 8;
const TYPES = /^(image\/(png|jpeg|gif|webp)|application\/pdf)$/;

const MEDIA: MediaSupport = {
  api: API_NAMES.anthropic,
  data: TYPES,
  links: [{ types: TYPES, addresses: /^https?:/ }],
  maxMiB: { file: 32, image: 10 },
  maxPixels: 8000,
};

export function createAdapter(endpoint: Endpoint, sdk: AnthropicSdk): ProviderAdapter {
  const { messages } = createClient(endpoint, sdk);
  const { origin } = endpoint;
  return {
    media: MEDIA,
    concessions: ["noStream", "noCaching"],
    parameterName: /^[\w.-]{1,64}$/,
    // A reply that searches has prose around its searches, and citations, neither of which is the JSON.
    takesOutputSchema: ({ config }) => !config.webSearch && fitsOutputFormat(config.responseSchema ?? {}),
    async *call(request, conceded, signal) {
      const { body, prefix } = toMessagesRequest(request, origin, conceded, sdk);
      const reply = new MessageReply(origin, prefix);
      for (let sent = body, left = MAX_CONTINUATIONS; ; left--) {
        let goesOn = false;
        for await (const batch of readReply(messages.create(sent, { signal }).asResponse(), reply)) {
          goesOn = batch.at(-1)?.turnComplete === true && reply.isPaused && left > 0;
          yield goesOn ? batch.slice(0, -1) : batch;
        }
        if (!goesOn) return;
        const { content, container } = reply.resume();
        sent = {
          ...body,
          ...(container && { container }),
          messages: [...body.messages, { role: "assistant", content }],
        };
      }
    },
  };
}

function createClient(
  { declaration: { baseUrl, headers }, address, key: apiKey }: Endpoint,
  sdk: AnthropicSdk,
): Anthropic {
  return new sdk.Anthropic({
    // With no credential the SDK would look for a profile, so one is given and its header then removed.
    apiKey: apiKey ?? "none",
    ...transportTo(address, headers),
    defaultHeaders: {
      ...(baseUrl !== undefined && withoutHeaders(process.env.ANTHROPIC_CUSTOM_HEADERS)),
      // The SDK sends a key and a token alike, as a bearer.
      Authorization: apiKey ? `Bearer ${apiKey}` : null,
    },
    maxRetries: 0,
    // Stands for no timeout, which the SDK cannot be given.
    timeout: LONGEST_TIMER_MS,
    streamIdleTimeout: null,
    // The runtime makes the span for a model's call.
    openTelemetry: false,
  });
}
