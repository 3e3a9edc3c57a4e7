import { ArrowUp, Paperclip, Square, X } from "lucide";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Draft } from "../conversation/draft.js";
import { Failure, Icon, IconButton } from "../widgets/controls.js";
import { size } from "../widgets/format.js";

/** In base64, this much stays under the server's limit on an upload. */
const ATTACHMENT_MIB = 50;

export function focusComposer(): void {
  document.getElementById("message")?.focus();
}

interface ComposerProps {
  readonly app: string;
  readonly draft: Draft;
  readonly running: boolean;
  readonly ready: boolean;
  readonly onSend: () => void;
  readonly onStop: () => void;
}

export function Composer({ app, draft, running, ready, onSend, onStop }: ComposerProps): VNode {
  const [, redraw] = useState({});
  const { text, files } = draft.shown;
  const [error, setError] = useState<string>();
  const picker = useRef<HTMLInputElement>(null);
  const sendable = ready && !running && (text.trim() !== "" || files.length > 0);
  useLayoutEffect(focusComposer, []);
  useLayoutEffect(() => {
    draft.onChange = () => redraw({});
  }, [draft]);

  const attach = (event: Event, added: FileList | null | undefined): void => {
    if (!added?.length) return;
    event.preventDefault();
    const all = [...files, ...added];
    const fits = all.reduce((bytes, file) => bytes + file.size, 0) <= ATTACHMENT_MIB * 2 ** 20;
    setError(fits ? undefined : `A message's attachments may come to ${ATTACHMENT_MIB} MiB at most.`);
    if (fits) draft.edit({ files: all });
  };

  // A file may be dropped anywhere on the page, which the browser would otherwise leave to open it.
  useLayoutEffect(() => {
    const listening = new AbortController();
    addEventListener("dragover", (event) => event.preventDefault(), listening);
    addEventListener("drop", (event) => attach(event, event.dataTransfer?.files), listening);
    return () => listening.abort();
  }, [draft, files]);

  const send = (event: Event): void => {
    event.preventDefault();
    if (!sendable) return;
    setError(undefined);
    onSend();
  };

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.isComposing) return;
    if (event.key === "Enter" && !event.shiftKey) send(event);
    if (event.key === "Escape" && running) onStop();
  };

  // Send turns into Stop under the pointer, so the second click of a double click must do nothing.
  const onClick = (event: MouseEvent): void => {
    if (event.detail > 1) return;
    if (running) onStop();
    else send(event);
  };

  // A spreadsheet copies its cells with a picture of them. A file that is copied may come with its name or its path.
  const onPaste = (event: ClipboardEvent): void => {
    const pasted = event.clipboardData?.getData("text/plain").trim() ?? "";
    const copied = event.clipboardData?.files;
    if (pasted === "" || [...(copied ?? [])].some(({ name }) => pasted.endsWith(name))) attach(event, copied);
  };

  return (
    <form class="composer column" onSubmit={send}>
      {error && <Failure message={error} />}
      <div class="box">
        <ul class="files">
          {files.map((file) => (
            <li class="chip" key={file}>
              <bdi>{file.name}</bdi> <span class="size">{size(file.size)}</span>
              <IconButton
                icon={X}
                label={`Remove ${file.name}`}
                onClick={() => {
                  draft.edit({ files: files.filter((other) => other !== file) });
                  focusComposer();
                }}
              />
            </li>
          ))}
        </ul>
        <textarea
          id="message"
          rows={1}
          dir="auto"
          aria-label="Message"
          placeholder={`Message ${app}`}
          value={text}
          onInput={(event) => draft.edit({ text: event.currentTarget.value })}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        <input
          type="file"
          multiple
          hidden
          ref={picker}
          onChange={(event) => {
            attach(event, event.currentTarget.files);
            event.currentTarget.value = "";
            focusComposer();
          }}
        />
        <IconButton icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
        <button
          type="button"
          class="primary square"
          aria-label={running ? "Stop" : "Send"}
          title={running ? "Stop (Esc)" : "Send (Enter)"}
          aria-disabled={!running && !sendable}
          onClick={onClick}
        >
          <Icon of={running ? Square : ArrowUp} />
        </button>
      </div>
    </form>
  );
}
