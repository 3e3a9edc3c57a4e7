import { Database, Pencil } from "lucide";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AppDeclaration } from "../../runtime/app/declaration.js";
import type { Conversation } from "../conversation/conversation.js";
import type { StateChange } from "../timeline/timeline.js";
import { JsonCode } from "../widgets/code.js";
import { Empty, Icon } from "../widgets/controls.js";
import { brief, moment } from "../widgets/format.js";
import { StateDialog, settableKeys } from "./state-dialog.js";

const PAGE = 50;

interface StatePanelProps {
  readonly declaration: AppDeclaration;
  readonly conversation: Conversation;
  readonly changes: readonly StateChange[];
}

export function StatePanel({ declaration, conversation, changes }: StatePanelProps): VNode {
  const [editing, setEditing] = useState(false);
  const [shown, setShown] = useState(PAGE);
  const { state, running } = conversation.snapshot;
  const values = Object.entries(state);
  const settable = settableKeys(declaration).length > 0;
  if (!settable && values.length === 0) {
    return (
      <Empty icon={Database} title="No state">
        <p>
          Keys that the spec declares under <code>state</code> appear here, with each change to them.
        </p>
      </Empty>
    );
  }
  return (
    <>
      <header class="heading">
        <h2>Values</h2>
        {settable && (
          <button type="button" disabled={running} onClick={() => setEditing(true)}>
            <Icon of={Pencil} /> Edit state
          </button>
        )}
      </header>
      {values.length === 0 && <p class="meta">Nothing is set yet.</p>}
      {values.map(([key, value]) => (
        <JsonCode key={key} label={key} value={value} />
      ))}
      {changes.length > 0 && (
        <header class="heading">
          <h2>Changes, newest first</h2>
        </header>
      )}
      <ol class="changes">
        {changes
          .slice(-shown)
          .reverse()
          .map(({ event, key, before, after }) => (
            <li key={`${event.id} ${key}`}>
              <p>
                <strong>{key}</strong>
                <span class="meta">
                  {event.author} · {moment(event.timestamp)}
                </span>
              </p>
              {before !== undefined && <del>{brief(before)}</del>}
              <ins>{brief(after)}</ins>
            </li>
          ))}
      </ol>
      {changes.length > shown && (
        <button type="button" onClick={() => setShown(shown + PAGE)}>
          Show earlier changes
        </button>
      )}
      {editing && (
        <StateDialog declaration={declaration} conversation={conversation} onClose={() => setEditing(false)} />
      )}
    </>
  );
}
