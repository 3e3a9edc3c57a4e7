import type { VNode } from "preact";
import { isMedia, type Part } from "../../runtime/core/content.js";
import type { WireEvent } from "../connection/wire.js";
import type { Conversation } from "../conversation/conversation.js";
import { keyOf, recall, remember } from "../conversation/remembered.js";
import { Dialog } from "../widgets/dialog.js";

interface EditDialogProps {
  readonly message: WireEvent;
  readonly conversation: Conversation;
  readonly onClose: () => void;
}

/** The browser keeps what is typed until the dialog is closed, so that a reload does not lose it. */
export function EditDialog({ message, conversation, onClose }: EditDialogProps): VNode {
  const parts = message.content?.parts ?? [];
  const files = parts.filter(isMedia);
  const key = `${keyOf("edit", conversation.app, conversation.id)}/${message.id}`;
  const close = (): void => {
    remember(key);
    onClose();
  };
  const submit = async (form: FormData): Promise<void> => {
    const text = String(form.get("text"));
    const edited = [...(text.trim() ? [{ text }] : []), ...files.filter((_, index) => form.has(`file-${index}`))];
    if (edited.length === 0) throw new Error("A message needs text or a file.");
    await conversation.replace(message, edited);
  };
  return (
    <Dialog title="Edit and run again" action="Run again" onSubmit={submit} onClose={close}>
      <label>
        Your message
        <textarea
          name="text"
          rows={5}
          dir="auto"
          onInput={(event) => remember(key, event.currentTarget.value)}
          defaultValue={recall(key) ?? parts.flatMap(({ text }) => text ?? []).join("\n")}
          onKeyDown={submitAtEnter}
        />
      </label>
      {files.map((file, index) => (
        <label class="kept-file" key={file}>
          <input type="checkbox" name={`file-${index}`} defaultChecked /> <bdi>{nameOf(file)}</bdi>
        </label>
      ))}
      <p class="meta">
        This takes back the message and all that followed it. What tools did outside the session is not undone.
      </p>
    </Dialog>
  );
}

function submitAtEnter(event: KeyboardEvent): void {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  (event.target as HTMLTextAreaElement).form?.requestSubmit();
}

function nameOf({ fileData, inlineData }: Part): string {
  return (fileData ?? inlineData)?.displayName ?? fileData?.fileUri ?? "attachment";
}
