import { ShieldQuestionMark } from "lucide";
import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import { type Call, innerCallAt } from "../data/calls.js";
import { JsonCode } from "../widgets/code.js";
import { Icon } from "../widgets/controls.js";

type Decisions = ReadonlyMap<string, boolean>;

interface Pause {
  readonly waiting: readonly Call[];
  readonly decisions: Decisions;
  decide(id: string, approved: boolean): void;
}

const CurrentPause = createContext<Pause>({ waiting: [], decisions: new Map(), decide() {} });

interface PauseProps {
  readonly waiting: readonly Call[];
  readonly onAnswer: (decisions: Decisions) => void;
  readonly children: ComponentChildren;
}

/** The server takes every answer to a pause at once, so they are sent when the last call is decided. */
export function PauseProvider({ waiting, onAnswer, children }: PauseProps): VNode {
  const [chosen, choose] = useState<Decisions>(new Map());
  const decisions = new Map([...chosen].filter(([id]) => waiting.some((call) => call.id === id)));
  const decide = (id: string, approved: boolean): void => {
    const next = new Map(decisions).set(id, approved);
    const isLast = next.size === waiting.length;
    choose(isLast ? new Map() : next);
    if (isLast) onAnswer(next);
  };
  return <CurrentPause.Provider value={{ waiting, decisions, decide }}>{children}</CurrentPause.Provider>;
}

/** Ends a paused conversation. A call that waits within code is asked about in its own place, and not here. */
export function Approvals(): VNode | null {
  const { waiting, decisions } = useContext(CurrentPause);
  if (waiting.length === 0) return null;
  return (
    <section class="approvals" aria-label="Approvals">
      {waiting.map((call) => !innerCallAt(call) && <Approval key={call.id} call={call} />)}
      <p class="meta">
        {waiting.length > 1 && `${decisions.size} of ${waiting.length} decided. `}A new message denies what waits.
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
