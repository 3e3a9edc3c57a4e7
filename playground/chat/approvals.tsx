import { ShieldQuestionMark } from "lucide";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Call } from "../data/timeline.js";
import { JsonCode } from "../widgets/code.js";
import { Icon } from "../widgets/controls.js";

interface ApprovalsProps {
  readonly waiting: readonly Call[];
  readonly onAnswer: (decisions: ReadonlyMap<string, boolean>) => void;
}

/** The server takes every answer to a pause at once, so they are sent when the last call is decided. */
export function Approvals({ waiting, onAnswer }: ApprovalsProps): VNode {
  const [decisions, setDecisions] = useState<ReadonlyMap<string, boolean>>(new Map());
  const decide = (id: string, approved: boolean): void => {
    const next = new Map(decisions).set(id, approved);
    setDecisions(next);
    if (waiting.every((call) => next.has(call.id))) onAnswer(next);
  };
  return (
    <section class="approvals" aria-label="Approvals">
      {waiting.map(({ id, agent, name, args }) => (
        <fieldset key={id} aria-label={`Call to ${name}`}>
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
      ))}
      <p class="meta">
        {waiting.length > 1 && `${decisions.size} of ${waiting.length} decided. `}A new message denies what waits.
      </p>
    </section>
  );
}
