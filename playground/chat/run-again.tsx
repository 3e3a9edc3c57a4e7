import { Pencil, RotateCcw } from "lucide";
import type { VNode } from "preact";
import type { WireEvent } from "../connection/wire.js";
import type { Conversation } from "../conversation/conversation.js";
import { isMessage } from "../conversation/message.js";
import { Icon, IconButton } from "../widgets/controls.js";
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
