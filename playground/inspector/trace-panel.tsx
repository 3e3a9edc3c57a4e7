import { ChartGantt } from "lucide";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ModelCall } from "../../cli/dev/api.js";
import { useModelCalls } from "../connection/use-model-calls.js";
import type { Conversation } from "../conversation/conversation.js";
import type { Entry } from "../timeline/calls.js";
import { pausesOf, secondsWaited } from "../timeline/pauses.js";
import { spansOf } from "../timeline/spans.js";
import { spendOf, spendOfSession } from "../timeline/spend.js";
import { type Turn, turnsOf } from "../timeline/turns.js";
import { Empty, Failure, Loading } from "../widgets/controls.js";
import { shortened } from "../widgets/format.js";
import { ModelCallDialog } from "./model-call-dialog.js";
import { SpanChart } from "./span-chart.js";
import { UsageTable } from "./usage-table.js";

interface TracePanelProps {
  readonly conversation: Conversation;
  readonly entries: readonly Entry[];
}

export function TracePanel({ conversation, entries }: TracePanelProps): VNode {
  const { events } = conversation.snapshot;
  const [chosen, choose] = useState("");
  const turns = useMemo(() => turnsOf(events), [events]);
  const found = turns.find(({ invocationId }) => invocationId === chosen);
  const turn = found ?? turns.at(-1);
  const usage = useMemo(
    () => ({ Turn: spendOf(turn?.events ?? []), Session: spendOfSession(conversation.snapshot) }),
    [turn, events],
  );
  const options = useMemo(() => turns.map(optionFor).reverse(), [turns]);
  if (!turn) {
    return (
      <Empty icon={ChartGantt} title="No turns">
        <p>Each turn's calls appear here, with how long they took and each model's request.</p>
      </Empty>
    );
  }
  return (
    <>
      <select aria-label="Turn" value={found ? chosen : ""} onChange={(event) => choose(event.currentTarget.value)}>
        <option value="">Latest turn</option>
        {options}
      </select>
      <UsageTable of={usage} />
      <TurnSpans key={turn.invocationId} conversation={conversation} entries={entries} turn={turn} />
    </>
  );
}

function optionFor({ invocationId, message }: Turn, index: number): VNode {
  return (
    <option key={invocationId} value={invocationId}>
      {index + 1}. {shortened(message, 60)}
    </option>
  );
}

function TurnSpans({ conversation, entries, turn }: TracePanelProps & { turn: Turn }): VNode {
  const [opened, open] = useState<ModelCall>();
  const { value: modelCalls, error, reload } = useModelCalls(conversation, turn.invocationId);
  const spans = useMemo(() => spansOf(turn, entries, modelCalls ?? []), [turn, entries, modelCalls]);
  const chart = useMemo(
    () => <SpanChart spans={spans} waited={secondsWaited(pausesOf(turn.events))} onOpen={open} />,
    [spans],
  );
  if (!modelCalls && !error) return <Loading>Loading the trace…</Loading>;
  const areLost = modelCalls?.length === 0 && !conversation.snapshot.running && spendOf(turn.events).modelCalls > 0;
  return (
    <>
      {error && <Failure message={error} retry={reload} />}
      {spans.length > 0 && chart}
      {spans.length === 0 && !areLost && <p class="meta">This turn has made no calls.</p>}
      {areLost && (
        <p class="meta">
          This turn's model calls are not kept. They are held in memory, by the <code>dev</code> that ran the turn.
        </p>
      )}
      {opened && (
        <ModelCallDialog
          conversation={conversation}
          call={modelCalls?.find(({ index }) => index === opened.index) ?? opened}
          onClose={() => open(undefined)}
        />
      )}
    </>
  );
}
