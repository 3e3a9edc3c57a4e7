import { useChat } from "@ai-sdk/react";
import { DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses, type UIMessage } from "ai";
import type { ReactNode, SubmitEvent } from "react";
import { Part } from "./part.js";

export const API = "/agents/apps/shop/chat";

export function Chat({ id, history }: { id: string; history: UIMessage[] }): ReactNode {
  const { messages, status, error, sendMessage, regenerate, stop, addToolApprovalResponse } = useChat({
    id,
    messages: history,
    transport: new DefaultChatTransport({ api: API, body: { background: true } }),
    resume: true,
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
  const isBusy = status === "submitted" || status === "streaming";

  /** A background turn outlives its request, so the server has to be told too. */
  async function stopTurn(): Promise<void> {
    await stop();
    await fetch(`${API}/${id}/stream`, { method: "DELETE" });
  }

  async function send(event: SubmitEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    const form = event.currentTarget;
    const fields = new FormData(form);
    // Resetting the form empties its own list of files.
    const { files, items } = new DataTransfer();
    for (const file of fields.getAll("files") as File[]) if (file.name) items.add(file);
    form.reset();
    await sendMessage({ text: String(fields.get("text")), files });
  }

  return (
    <>
      {messages.map(({ id, role, parts }, at) => (
        <article key={id} className={role}>
          {parts.map((part, index) => (
            <Part key={index} part={part} answer={at === messages.length - 1 ? addToolApprovalResponse : undefined} />
          ))}
        </article>
      ))}
      {error && <p role="alert">{error.message}</p>}
      <form onSubmit={send}>
        <input name="text" aria-label="Message" placeholder="Message" autoComplete="off" required />
        <input name="files" aria-label="Files" type="file" multiple />
        <button type="submit" disabled={isBusy}>
          Send
        </button>
        <button type="button" disabled={messages.length === 0} onClick={() => (isBusy ? stopTurn() : regenerate())}>
          {isBusy ? "Stop" : "Regenerate"}
        </button>
      </form>
    </>
  );
}
