import { CircleAlert, Database, FlaskConical, MessagesSquare, Trash } from "lucide";
import type { VNode } from "preact";
import { useCallback, useState } from "preact/hooks";
import type { DevApp, SavedTest } from "../../cli/dev/api.js";
import type { WireEvent } from "../connection/wire.js";
import type { Conversation } from "../conversation/conversation.js";
import { decisionsOn } from "../conversation/decisions.js";
import { missingKeys, StateDialog } from "../inspector/state-dialog.js";
import type { Timeline } from "../timeline/timeline.js";
import { Empty, Failure, Icon, IconButton, Loading } from "../widgets/controls.js";
import { Dialog } from "../widgets/dialog.js";
import { counted } from "../widgets/format.js";
import { ActionsOn } from "./actions.js";
import { Approvals, CurrentPause } from "./approvals.js";
import { Composer, focusComposer } from "./composer.js";
import { EditDialog } from "./edit-dialog.js";
import { RunAgain } from "./run-again.js";
import { SavedTestNotice, SaveTestDialog } from "./save-test.js";
import { SessionSpend } from "./session-spend.js";
import { Transcript } from "./transcript.js";

interface ChatProps {
  readonly app: DevApp;
  readonly conversation: Conversation;
  readonly timeline: Timeline;
  readonly title: string | undefined;
  readonly onDeleted: () => void;
}

export function Chat({ app, conversation, timeline, title, onDeleted }: ChatProps): VNode {
  const { snapshot } = conversation;
  const { phase, events, running, error } = snapshot;
  const { declaration } = app;
  const [dialog, setDialog] = useState<"state" | "test" | "delete">();
  const [saved, setSaved] = useState<SavedTest>();
  const [edited, setEdited] = useState<WireEvent>();
  const close = (): void => setDialog(undefined);
  const missing = missingKeys(declaration, snapshot.state);
  const ready = phase === "new" || phase === "stored";

  const waiting = running ? [] : timeline.waiting;
  const decisions = decisionsOn(waiting, snapshot.decisions);

  const actionsOn = useCallback(
    (event: WireEvent) => <RunAgain event={event} conversation={conversation} onEdit={setEdited} />,
    [conversation, running],
  );

  const send = (): void => {
    setSaved(undefined);
    if (missing.length === 0) void conversation.send();
    else setDialog("state");
  };
  const decide = (id: string, approved: boolean): void => {
    conversation.decide(id, approved);
    if (conversation.snapshot.running) focusComposer();
  };
  const remove = async (): Promise<void> => {
    await conversation.delete();
    onDeleted();
  };

  return (
    <main class="chat">
      <header class="bar">
        <h1 dir="auto">{title ?? (phase === "new" ? "New session" : conversation.id)}</h1>
        {events.length > 0 && (
          <span class="meta">
            {counted(events.length, "event")}
            <SessionSpend view={conversation.snapshot} />
          </span>
        )}
        {timeline.activeAgent && (
          <button type="button" disabled={running} onClick={() => setDialog("test")}>
            <Icon of={FlaskConical} /> Save as test
          </button>
        )}
        {phase === "stored" && !running && (
          <IconButton icon={Trash} label="Delete session" onClick={() => setDialog("delete")} />
        )}
      </header>
      {phase === "loading" && <Loading>Opening the session…</Loading>}
      {phase === "unavailable" && (
        <Empty icon={CircleAlert} title="This session did not open">
          <Failure message={error ?? ""} retry={() => conversation.refresh()} />
        </Empty>
      )}
      {ready && (
        <CurrentPause.Provider value={{ waiting, decisions, decide }}>
          <ActionsOn.Provider value={actionsOn}>
            <Transcript timeline={timeline} snapshot={snapshot} declaration={declaration}>
              {timeline.entries.length === 0 && !running && (
                <Empty icon={MessagesSquare} title={`Talk to ${app.name}`}>
                  <p>{declaration.agents[declaration.root]?.description ?? "Send a message to start a session."}</p>
                  <p class="meta">
                    Edit <code>{app.file}</code>, and the next message uses the new build.
                  </p>
                </Empty>
              )}
              <Approvals />
              {running && snapshot.partials.length === 0 && <Loading>Working…</Loading>}
              {error && <Failure message={error} />}
            </Transcript>
          </ActionsOn.Provider>
        </CurrentPause.Provider>
      )}
      <div class="column">
        {saved && <SavedTestNotice saved={saved} />}
        {ready && missing.length > 0 && (
          <div class="notice warn">
            <Icon of={Database} />
            <p>
              This app needs state before it can run: <code>{missing.join(", ")}</code>
            </p>
            <button type="button" onClick={() => setDialog("state")}>
              Set state
            </button>
          </div>
        )}
      </div>
      <Composer
        app={app.name}
        draft={conversation.draft}
        running={running}
        ready={ready}
        onSend={send}
        onStop={() => conversation.stop()}
      />
      {dialog === "state" && (
        <StateDialog
          declaration={declaration}
          conversation={conversation}
          onClose={() => {
            close();
            focusComposer();
          }}
        />
      )}
      {edited && (
        <EditDialog
          message={edited}
          conversation={conversation}
          onClose={() => {
            setEdited(undefined);
            if (document.activeElement === document.body || conversation.snapshot.running) focusComposer();
          }}
        />
      )}
      {dialog === "test" && <SaveTestDialog app={app} sessionId={conversation.id} onSaved={setSaved} onClose={close} />}
      {dialog === "delete" && (
        <Dialog title="Delete this session?" action="Delete" onSubmit={remove} onClose={close}>
          <p>Its events, state and artifacts are removed for good.</p>
        </Dialog>
      )}
    </main>
  );
}
