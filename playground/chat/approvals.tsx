import { ShieldQuestionMark } from "lucide";
import { createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import type { Decisions } from "../conversation/decisions.js";
import { type Call, innerCallAt } from "../timeline/calls.js";
import { JsonCode } from "../widgets/code.js";
import { Icon } from "../widgets/controls.js";

interface Pause {
  readonly waiting: readonly Call[];
  readonly decisions: Decisions;
  decide(id: string, approved: boolean): void;
}

export const CurrentPause = createContext<Pause>({ waiting: [], decisions: new Map(), decide() {} });

/** Ends a paused conversation. A call that waits within code is asked about in its own place, and not here. */
export function Approvals(): VNode | null {
  const { waiting, decisions } = useContext(CurrentPause);
  if (waiting.length === 0) return null;
  return (
    <section class="approvals" aria-label="Approvals">
      {waiting.map((call) => !innerCallAt(call) && <Approval key={call.id} call={call} />)}
      <p class="meta">
        {waiting.length > 1 && `${decisions.size} of ${waiting.length} decided. `}A new message denies what is
        undecided.
      </p>
    </section>
  );
}

export function Approval({ call: { id, agent, name, args } }: { call: Call }): VNode | null {
  const { waiting, decisions, decide } = useContext(CurrentPause);
  if (waiting.length === 0) return null;
  return (
    <fieldset class="approval" aria-label={`Call to ${name}`}>
      <p>
        <Icon of={ShieldQuestionMark} /> <strong>{agent}</strong> asks to call <code>{name}</code>
      </p>
      <JsonCode value={args} />
      <footer>
        <button type="button" aria-pressed={decisions.get(id) === false} onClick={() => decide(id, false)}>
          Deny
        </button>
        <button
          type="button"
          class="primary"
          aria-pressed={decisions.get(id) === true}
          onClick={() => decide(id, true)}
        >
          Approve
        </button>
      </footer>
    </fieldset>
  );
}
