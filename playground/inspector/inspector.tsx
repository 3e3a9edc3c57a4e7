import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { DevApp } from "../../cli/dev/api.js";
import type { Conversation } from "../conversation/conversation.js";
import type { Timeline } from "../timeline/timeline.js";
import { moveFocus } from "../widgets/controls.js";
import { AgentsPanel } from "./agents-panel.js";
import { ArtifactsPanel } from "./artifacts-panel.js";
import { StatePanel } from "./state-panel.js";
import { TracePanel } from "./trace-panel.js";

const TABS = ["Agents", "State", "Artifacts", "Trace"] as const;

interface InspectorProps {
  readonly app: DevApp;
  readonly conversation: Conversation;
  readonly timeline: Timeline;
}

export function Inspector({ app, conversation, timeline }: InspectorProps): VNode {
  const [tab, setTab] = useState<(typeof TABS)[number]>("Agents");
  const { partials, running } = conversation.snapshot;
  const agents = partials.map(({ author }) => author);
  if (agents.length === 0) agents.push(timeline.activeAgent ?? app.declaration.root);
  const tools = timeline.unanswered
    .filter(({ approval, holdsWaiting }) => running || approval === "waiting" || holdsWaiting)
    .map(({ name }) => name);
  return (
    <aside class="inspector" aria-label="Inspector">
      <div
        class="bar"
        role="tablist"
        onKeyDown={(event) => moveFocus(event, "button", "ArrowLeft", "ArrowRight")?.click()}
      >
        {TABS.map((name) => (
          <button
            key={name}
            type="button"
            role="tab"
            aria-selected={name === tab}
            tabIndex={name === tab ? 0 : -1}
            onClick={() => setTab(name)}
          >
            {name}
          </button>
        ))}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it */}
      <div key={tab} class="panel" role="tabpanel" aria-label={tab} tabIndex={0}>
        {tab === "Agents" && <AgentsPanel app={app} active={[...new Set([...agents, ...tools])]} />}
        {tab === "State" && (
          <StatePanel declaration={app.declaration} conversation={conversation} changes={timeline.changes} />
        )}
        {tab === "Artifacts" && <ArtifactsPanel conversation={conversation} lastSave={timeline.lastSave} />}
        {tab === "Trace" && <TracePanel conversation={conversation} entries={timeline.entries} />}
      </div>
    </aside>
  );
}
