import type { Llm, LlmRequest, LlmResponse } from "adk-gen";
import { modelAgent } from "adk-gen";
import * as ai7 from "ai";
import * as ai6 from "ai-6";
import { expect, vi } from "vitest";

export const AI_SDKS = [
  { version: 7, ai: ai7 },
  { version: 6, ai: ai6 },
];

/** The client that `useChat` wraps, with nothing set but the URL and the sending of approvals. */
export function chatOn(
  url: string,
  { ai = ai7, id = "c", messages = [], headers = {}, transport = {}, ...options } = {},
) {
  const state = {
    status: "ready",
    error: undefined,
    messages,
    pushMessage: (message) => void state.messages.push(message),
    popMessage: () => void state.messages.pop(),
    replaceMessage: (index, message) => void state.messages.splice(index, 1, structuredClone(message)),
    snapshot: (value) => structuredClone(value),
  };
  const api = `${url}/apps/app/chat`;
  const chat = new (class extends ai.AbstractChat<ai7.UIMessage> {})({
    id,
    state,
    transport: new ai.DefaultChatTransport({ api, headers, ...transport }),
    sendAutomaticallyWhen: ai.lastAssistantMessageIsCompleteWithApprovalResponses,
    ...options,
  });
  const asked = () => chat.lastMessage.parts.filter((part) => part.state === "approval-requested");
  const history = async () => (await fetch(`${api}/${encodeURIComponent(id)}`, { headers })).json();
  return Object.assign(chat, {
    asked,
    history,
    /** Answers every question, and waits for the run that the client then starts by itself. */
    async answer(...approvals: boolean[]) {
      const questions = asked();
      expect(questions).toHaveLength(approvals.length);
      const before = JSON.stringify(chat.messages);
      for (const [index, { approval }] of questions.entries())
        await chat.addToolApprovalResponse({ id: approval.id, approved: approvals[index] });
      await vi.waitFor(() => {
        expect(JSON.stringify(chat.messages)).not.toBe(before);
        expect(chat.lastMessage.parts.map((part) => part.state)).not.toContain("approval-responded");
        expect(chat.status).toMatch(/ready|error/);
      }, 20_000);
    },
    /** A reload must show just what the page had. */
    async expectSameAfterReload() {
      const messages = await history();
      await ai.validateUIMessages({ messages });
      const bare = (all) =>
        JSON.parse(JSON.stringify(all, (key, value) => (ai === ai6 && OLD_LACKS.has(key) ? undefined : value)));
      expect(bare(messages)).toEqual(bare(chat.messages));
    },
    /** Each message in one line. */
    outline: () =>
      chat.messages.map(({ parts }) =>
        parts
          .map((part) =>
            part.type === "step-start" ? "|" : (part.text ?? `<${part.type} ${part.state ?? part.filename ?? ""}>`),
          )
          .join(" "),
      ),
  });
}

/** Version 6 keeps neither the name of an assistant's file nor the id of its reasoning. */
const OLD_LACKS = new Set(["filename", "id"]);

/** An agent whose model gives these responses, a list for each call. A function among them is awaited. */
export function responding(name: string, calls: (LlmResponse | (() => unknown))[][], options = {}) {
  const requests: LlmRequest["contents"][] = [];
  const model: Llm = {
    name: "responding",
    async *generateContent({ contents }) {
      for (const response of calls[requests.push(structuredClone(contents)) - 1]) {
        if (typeof response === "function") await response();
        else yield response;
      }
    },
  };
  return Object.assign(modelAgent({ name, model, instruction: "", ...options }), { requests });
}

export const whole = (...parts): LlmResponse => ({ content: { role: "model", parts } });
export const piece = (text: string, thought = false): LlmResponse => ({ ...whole({ text, thought }), partial: true });
