import { Plus } from "lucide";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ListedSession } from "../../cli/dev/api.js";
import { devPath, request } from "../connection/requests.js";
import { useLoaded } from "../connection/use-loaded.js";
import type { Conversation } from "../conversation/conversation.js";
import type { Open } from "../conversation/use-conversation.js";
import { Failure, Icon, Loading, moveFocus } from "../widgets/controls.js";
import { moment } from "../widgets/format.js";

const PAGE = 100;

interface SessionsProps {
  readonly apps: readonly string[];
  readonly conversation: Conversation;
  readonly title: string | undefined;
  readonly offline: boolean;
  readonly open: Open;
}

export function Sessions({ apps, conversation, title, offline, open }: SessionsProps): VNode {
  const { app, id: current, snapshot } = conversation;
  const [count, setCount] = useState(PAGE);
  const triggers = [conversation, snapshot.phase, snapshot.running, offline, count];
  // One more than is shown tells whether there are older ones.
  const load = (path: string): Promise<ListedSession[]> => request("GET", `${path}&count=${count + 1}`);
  const { value: sessions, error, reload } = useLoaded(devPath("sessions", app), triggers, load);
  const shown = sessions?.slice(0, count) ?? [];
  const tabStop = (shown.find(({ id }) => id === current) ?? shown[0])?.id;
  return (
    <nav class="sessions" aria-label="Sessions">
      <label>
        App
        <select value={app} onChange={(event) => open(event.currentTarget.value)}>
          {apps.map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <button type="button" title="New session (Alt+N)" onClick={() => open(app)}>
        <Icon of={Plus} /> New session
      </button>
      <h2>Sessions</h2>
      {error && <Failure message={error} retry={reload} />}
      {!sessions && !error && <Loading>Loading…</Loading>}
      {sessions?.length === 0 && <p class="meta">None yet. Your first message starts one.</p>}
      <ul onKeyDown={(event) => moveFocus(event, "button", "ArrowUp", "ArrowDown")}>
        {shown.map(({ id, lastUpdateTime, title: listed }) => (
          <li key={id}>
            <button
              type="button"
              class="quiet"
              title={id}
              aria-current={id === current}
              tabIndex={id === tabStop ? 0 : -1}
              onClick={() => open(app, id)}
            >
              <span dir="auto">{(id === current && title) || (listed ?? "No message yet")}</span>
              <span class="meta">{moment(lastUpdateTime)}</span>
            </button>
          </li>
        ))}
      </ul>
      {sessions && sessions.length > count && (
        <button type="button" onClick={() => setCount(count + PAGE)}>
          Show older
        </button>
      )}
    </nav>
  );
}
