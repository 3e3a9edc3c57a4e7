import { Pencil, RotateCcw } from "lucide";
import type { VNode } from "preact";
import { isMedia, type Part } from "../../runtime/core/content.js";
import type { Conversation } from "../data/conversation.js";
import { isMessage } from "../data/message.js";
import { keyOf, recall, remember } from "../data/remembered.js";
import type { WireEvent } from "../data/server.js";
import { Icon, IconButton } from "../widgets/controls.js";
import { Dialog } from "../widgets/dialog.js";
import { focusComposer } from "./composer.js";

/** How the runtime says that a model's key, or another variable, is not set. */
const UNSET_VARIABLE = /needs (a key|a project or a key|the environment variable)/;

interface RunAgainProps {
  /** A message, or the reason that a turn ended early. */
  readonly event: WireEvent;
  readonly conversation: Conversation;
  readonly onEdit: (message: WireEvent) => void;
}

/** Any message can be edited. Only the last turn is tried again, since that takes back all that followed it. */
export function RunAgain({ event, conversation, onEdit }: RunAgainProps): VNode | null {
  const { events, running } = conversation.snapshot;
  if (running) return null;
  if (!event.errorMessage) return <IconButton icon={Pencil} label="Edit message" onClick={() => onEdit(event)} />;
  const message = events.findLast(isMessage);
  if (message?.invocationId !== event.invocationId) return null;
  const retry = (): void => {
    void conversation.retry(message);
    focusComposer();
  };
  return (
    <div class="retry">
      {event.errorCode === "config" && UNSET_VARIABLE.test(event.errorMessage) && (
        <p class="meta">
          Set it, then start <code>adk-gen dev</code> again. To try the app with no model, start it with{" "}
          <code>--script FILE</code>.
        </p>
      )}
      <button type="button" onClick={retry}>
        <Icon of={RotateCcw} /> Retry
      </button>
    </div>
  );
}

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
