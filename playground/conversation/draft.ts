import type { Message } from "./message.js";
import { recall, recallLarge, remember, rememberLarge } from "./remembered.js";

interface Sent extends Message {
  readonly runId: string;
}

const EMPTY: Message = { text: "", files: [] };

/** What is written and attached in a session's message box. The browser keeps it until the session has stored it. */
export class Draft {
  /** Only the message box is drawn again as the user types. */
  onChange = (): void => {};
  /** Resolves once the files are back, with any message that an earlier page was sending. */
  readonly recalled: Promise<void>;
  #key: string;
  #written: Message;
  /** A message that the session is not known to have. */
  #sent: Sent | undefined;
  #isSentShown = false;

  constructor(key: string) {
    this.#key = key;
    this.#written = { text: recall(key) ?? "", files: [] };
    this.recalled = recallLarge<{ files: File[]; sent?: Sent }>(key).then((kept) => {
      this.#written = joined({ text: "", files: kept?.files ?? [] }, this.#written);
      this.#sent ??= kept?.sent;
      this.onChange();
    });
  }

  get shown(): Message {
    return this.#sent && this.#isSentShown ? joined(this.#sent, this.#written) : this.#written;
  }

  /** A message that has come back becomes part of the draft with the first edit. */
  edit(change: Partial<Message>): void {
    this.#written = { ...this.shown, ...change };
    if (this.#isSentShown) this.#hold(undefined);
    else if (change.files) this.#keepAll();
    else this.#keepText();
  }

  /** Empties the box, and holds its message until `settle`. */
  take(runId: string): Message {
    const message = this.shown;
    this.#written = EMPTY;
    this.#hold({ ...message, runId });
    return message;
  }

  /**
   * Forgets the message that was taken if its run is stored, and otherwise shows it in the box again. A request whose
   * answer was lost may prove to have arrived, so a later call may still take it out.
   */
  settle(isStored: (runId: string) => boolean): void {
    if (!this.#sent) return;
    if (isStored(this.#sent.runId)) this.#hold(undefined);
    else {
      this.#isSentShown = true;
      this.onChange();
    }
  }

  moveTo(key: string): void {
    this.forget();
    this.#key = key;
    this.#keepAll();
  }

  forget(): void {
    remember(this.#key);
    void rememberLarge(this.#key);
  }

  #hold(sent: Sent | undefined): void {
    this.#sent = sent;
    this.#isSentShown = false;
    this.#keepAll();
  }

  /** The text is kept apart, so that typing does not write the files again. */
  #keepText(): void {
    remember(this.#key, this.#written.text || undefined);
    this.onChange();
  }

  #keepAll(): void {
    this.#keepText();
    void this.recalled.then(() => {
      const { files } = this.#written;
      return rememberLarge(this.#key, files.length > 0 || this.#sent ? { files, sent: this.#sent } : undefined);
    });
  }
}

function joined(first: Message, second: Message): Message {
  return { text: [first.text, second.text].filter(Boolean).join("\n"), files: [...first.files, ...second.files] };
}
