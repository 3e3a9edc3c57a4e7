import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../runtime/core/error.js";
import { Failure } from "./controls.js";

interface DialogProps {
  readonly title: string;
  /** The label of the main button. Without `onSubmit`, it only closes, and lies beside the title. */
  readonly action: string;
  /** A rejection is shown, and the dialog stays open with what was typed. */
  readonly onSubmit?: (form: FormData) => Promise<void>;
  readonly onClose: () => void;
  readonly wide?: boolean;
  readonly children: ComponentChildren;
}

export function Dialog({ title, action, onSubmit, onClose, wide, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const [error, setError] = useState<string>();
  const [busy, setBusy] = useState(false);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();

  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    try {
      await onSubmit?.(new FormData(event.target as HTMLFormElement));
      close();
    } catch (failure) {
      setError(messageOf(failure));
    }
    setBusy(false);
  };

  return (
    <dialog ref={dialog} class={wide ? "wide" : undefined} aria-labelledby={heading} onClose={onClose}>
      <form onSubmit={submit}>
        <header>
          <h2 class="dialog-title" id={heading}>
            {title}
          </h2>
          {!onSubmit && <button type="submit">{action}</button>}
        </header>
        <div class="dialog-body" tabIndex={onSubmit ? undefined : 0}>
          {children}
        </div>
        {error && <Failure message={error} />}
        {onSubmit && (
          <footer>
            <button type="button" onClick={close}>
              Cancel
            </button>
            <button type="submit" class="primary" aria-disabled={busy}>
              {action}
            </button>
          </footer>
        )}
      </form>
    </dialog>
  );
}
