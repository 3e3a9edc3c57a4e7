import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ModelCall, SeenRequest } from "../../cli/dev/api.js";
import type { JsonObject } from "../../runtime/core/json.js";
import { BRIDGE } from "../../runtime/models/request/message-pairs.js";
import { useSeenRequest } from "../connection/use-model-calls.js";
import type { Conversation } from "../conversation/conversation.js";
import { spendOfCalls } from "../timeline/spend.js";
import { Code, JsonCode } from "../widgets/code.js";
import { Disclosure, Failure, Loading } from "../widgets/controls.js";
import { Dialog } from "../widgets/dialog.js";
import { counted, duration } from "../widgets/format.js";
import { UsageTable } from "./usage-table.js";

const PAGE = 30;

interface ModelCallDialogProps {
  readonly conversation: Conversation;
  readonly call: ModelCall;
  readonly onClose: () => void;
}

export function ModelCallDialog({ conversation, call, onClose }: ModelCallDialogProps): VNode {
  const { value, error, reload } = useSeenRequest(conversation, call);
  const role = call.purpose === "compaction" ? `in a compaction for ${call.agent}` : `as ${call.agent}`;
  return (
    <Dialog title={`What the model saw, ${role}`} action="Close" wide onClose={onClose}>
      <div class="model-call">
        <div>
          <p>
            <code>{call.modelVersion}</code>{" "}
            <span class="meta">{call.seconds === undefined ? "not ended" : duration(call.seconds)}</span>
          </p>
          <UsageTable of={{ "This call": spendOfCalls([call]) }} />
          {call.error !== undefined && <Failure message={call.error} />}
        </div>
        <div>
          {error && <Failure message={error} retry={reload} />}
          {value ? <Request request={value} /> : !error && <Loading>Loading the request…</Loading>}
        </div>
      </div>
    </Dialog>
  );
}

function Request({ request }: { request: SeenRequest }): VNode {
  const { systemInstruction, contents, tools, config } = request;
  const [shown, setShown] = useState(PAGE);
  const first = Math.max(0, contents.length - shown);
  return (
    <>
      <p class="meta">
        This is the request before it is put in the provider's format. That step may merge neighbouring messages, add a
        filler such as “{BRIDGE}”, and rewrite or leave out what the provider does not take.
      </p>
      <h3>Instruction</h3>
      {systemInstruction === "" ? <p class="meta">None</p> : <Code text={systemInstruction} />}
      <h3>History: {counted(contents.length, "message")}</h3>
      {first > 0 && (
        <button type="button" onClick={() => setShown(shown + PAGE)}>
          Show earlier messages
        </button>
      )}
      {contents
        .slice(first)
        .map(({ role, parts }, offset) =>
          parts.map((part, at) => (
            <SeenPart key={`${first + offset} ${at}`} label={`${first + offset + 1}. ${role}`} part={part} />
          )),
        )}
      <h3>Tools: {tools.length || "none"}</h3>
      {tools.map(({ name, description, ...schemas }) => (
        <Disclosure key={name} class="card" summary={<strong>{name}</strong>}>
          {description && <Code label="Description" text={description} />}
          <JsonCode label="Schemas" value={schemas} />
        </Disclosure>
      ))}
      {Object.keys(config).length > 0 && (
        <>
          <h3>Settings</h3>
          <JsonCode value={config} />
        </>
      )}
    </>
  );
}

/** Only a part that holds nothing but text is drawn as text, so that no field is hidden. */
function SeenPart({ label, part }: { label: string; part: JsonObject }): VNode {
  const { text, ...rest } = part;
  const isText = typeof text === "string" && Object.keys(rest).length === 0;
  return isText ? <Code label={label} text={text} /> : <JsonCode label={label} value={part} />;
}
