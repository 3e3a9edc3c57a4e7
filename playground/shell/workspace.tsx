import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { DevApp } from "../../cli/dev/api.js";
import { titleOf } from "../../cli/dev/session-title.js";
import { Chat } from "../chat/chat.js";
import { focusComposer } from "../chat/composer.js";
import { sessionsPath } from "../connection/requests.js";
import { type Open, useConversation } from "../conversation/use-conversation.js";
import { Inspector } from "../inspector/inspector.js";
import { timelineOf } from "../timeline/timeline.js";
import { ArtifactSaves, ArtifactsPath } from "../widgets/media.js";
import { Sessions } from "./sessions.js";

/** A narrow window shows one of these at a time. */
const PANES = ["Sessions", "Chat", "Inspector"] as const;

interface WorkspaceProps {
  readonly apps: readonly DevApp[];
  readonly firstApp: DevApp;
  readonly offline: boolean;
}

export function Workspace({ apps, firstApp, offline }: WorkspaceProps): VNode {
  const names = apps.map(({ name }) => name);
  const [conversation, openConversation] = useConversation(names, firstApp.name);
  const [pane, setPane] = useState<(typeof PANES)[number]>("Chat");
  const [afterDrawing, setAfterDrawing] = useState<{ run: () => void }>();
  const app = apps.find(({ name }) => name === conversation.app) ?? firstApp;
  const { events } = conversation.snapshot;
  const timeline = useMemo(() => timelineOf(events), [events]);
  const title = useMemo(() => titleOf(events), [events]);
  useLayoutEffect(() => {
    document.title = `${app.name} · adk-gen playground`;
  }, [app.name]);

  const open: Open = (name, id) => {
    setPane("Chat");
    openConversation(name, id);
  };
  const goToChat = (run: () => void): void => {
    setPane("Chat");
    setAfterDrawing({ run });
  };
  useLayoutEffect(() => afterDrawing?.run(), [afterDrawing]);

  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if (event.ctrlKey || event.metaKey || document.querySelector("dialog[open]")) return;
      const typing = (event.target as Element).matches("input, textarea, select");
      if (event.altKey && event.code === "KeyN") open(app.name);
      else if (event.altKey && event.code === "KeyA") goToChat(focusApproval);
      else if (event.key === "/" && !typing) goToChat(focusComposer);
      else return;
      event.preventDefault();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [conversation]);

  return (
    <div class="workspace" data-pane={pane}>
      <nav class="panes" aria-label="Panes">
        {PANES.map((name) => (
          <button key={name} type="button" class="quiet" aria-current={name === pane} onClick={() => setPane(name)}>
            {name}
          </button>
        ))}
      </nav>
      <Sessions apps={names} conversation={conversation} title={title} offline={offline} open={open} />
      <ArtifactsPath.Provider value={sessionsPath(conversation.app, conversation.id, "artifacts")}>
        <ArtifactSaves.Provider value={timeline.saves}>
          <Chat
            key={`${conversation.app}/${conversation.id}`}
            app={app}
            conversation={conversation}
            timeline={timeline}
            title={title}
            onDeleted={() => open(app.name)}
          />
          <Inspector app={app} conversation={conversation} timeline={timeline} />
        </ArtifactSaves.Provider>
      </ArtifactsPath.Provider>
    </div>
  );
}

function focusApproval(): void {
  // A card that the user has closed does not draw the approval within it.
  const find = (selector: string): HTMLElement | null => document.querySelector(selector);
  (find(".approval footer button") ?? find(".card.warn:not([open]) > summary"))?.focus();
}
