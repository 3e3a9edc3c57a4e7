import { Bot, Undo2 } from "lucide";
import type { VNode } from "preact";
import { languageOf } from "../../generator/ir-queries.js";
import type { AppDeclaration } from "../../runtime/app/declaration.js";
import type { Part } from "../../runtime/core/content.js";
import type { Usage } from "../../runtime/core/llm.js";
import { formatCost } from "../../runtime/core/usage.js";
import { getOwn } from "../../runtime/values/json.js";
import { itemOfScope } from "../../runtime/values/scopes.js";
import type { WireEvent } from "../connection/wire.js";
import type { Call, Entry } from "../timeline/calls.js";
import { Code, JsonCode } from "../widgets/code.js";
import { Disclosure, Icon } from "../widgets/controls.js";
import { directionOf } from "../widgets/direction.js";
import { duration } from "../widgets/format.js";
import { Markdown } from "../widgets/markdown.js";
import { Media } from "../widgets/media.js";
import { Actions } from "./actions.js";
import { CallCard } from "./call-card.js";
import { InnerCalls } from "./inner-calls.js";
import { Notes } from "./notes.js";

interface EntryProps {
  readonly entry: Entry;
  readonly declaration: AppDeclaration;
  readonly running: boolean;
}

export function EntryView({ entry, declaration, running }: EntryProps): VNode {
  const { event, said, calls, seconds, isStopped } = entry;
  if (event.author === "user") {
    return (
      <article class="entry user" aria-label="You">
        {said.map((part) =>
          part.text === undefined ? (
            <Media part={part} />
          ) : (
            <p class="bubble" dir={directionOf(part.text)}>
              {part.text}
            </p>
          ),
        )}
        <Notes event={event} />
        {said.length > 0 && <Actions event={event} />}
      </article>
    );
  }
  if (entry.isCorrection) return <Correction entry={entry} />;
  const facts = [
    event.isolationScope && placeOf(event.isolationScope),
    event.branch,
    event.turnComplete === false && (isStopped ? "stopped" : whyNoAnswer(event)),
    event.finishReason && event.finishReason.toUpperCase() !== "STOP" && event.finishReason,
    seconds !== undefined && duration(seconds),
    event.usageMetadata && event.modelVersion,
    event.usageMetadata && tokensOf(event.usageMetadata),
    event.customMetadata?.cost !== undefined && `cost ${formatCost(event.customMetadata.cost)}`,
  ];
  return (
    <article
      class={event.isolationScope ? "entry nested" : "entry"}
      aria-label={event.author}
      aria-busy={event.partial}
    >
      {said.length + calls.length > 0 && (
        <header>
          <Icon of={Bot} />
          <strong>{event.author}</strong>
          <span class="meta">{facts.filter(Boolean).join(" · ")}</span>
        </header>
      )}
      {said.map((part) => (event.output !== undefined && isAnswer(part) ? null : <Said part={part} />))}
      {event.output !== undefined && <JsonCode label="Output" value={event.output} />}
      {calls.map((call) => (
        <CallView key={call.id} call={call} declaration={declaration} running={running} />
      ))}
      <Notes event={event} />
      {event.errorMessage && <Actions event={event} />}
    </article>
  );
}

function Correction({ entry: { event, said } }: { entry: Entry }): VNode {
  return (
    <article class={event.isolationScope ? "entry nested" : "entry"} aria-label="adk-gen">
      <p class="meta">
        <Icon of={Undo2} /> adk-gen asked <code>{event.author}</code> to correct its reply
      </p>
      <Code label="The model is told" text={said.map(({ text }) => text).join("")} />
      <Notes event={event} />
    </article>
  );
}

export function RewindNoteView({ text }: { text: string }): VNode {
  return (
    <article class="entry" aria-label="adk-gen">
      <p class="meta">
        <Icon of={Undo2} /> Turns were taken back here, but some of what they did still stands
      </p>
      <Code label="The model is told" text={text} />
    </article>
  );
}

/** A call with all that lies beneath it: its code's calls, or the events of an agent that code has called. */
function CallView({ call, ...setting }: { call: Call } & Omit<EntryProps, "entry">): VNode {
  const sandbox = call.isInner ? undefined : getOwn(setting.declaration.sandboxes, call.name);
  const running = setting.running && call.response === undefined;
  return (
    <CallCard call={call} language={sandbox && languageOf(sandbox)} running={running}>
      {call.inner.length > 0 && (
        <InnerCalls calls={call.inner} view={(inner) => <CallView call={inner} {...setting} running={running} />} />
      )}
      {call.writes && <Notes event={call.writes} />}
      {call.entries.map((entry) => (
        <EntryView key={entry.event.id} entry={entry} {...setting} running={running} />
      ))}
    </CallCard>
  );
}

function whyNoAnswer({ interrupted, finishReason = "STOP" }: WireEvent): string {
  return interrupted || finishReason !== "STOP" ? "unfinished" : "asked to correct this";
}

function isAnswer({ text, thought }: Part): boolean {
  return text !== undefined && !thought;
}

function Said({ part }: { part: Part }): VNode {
  if (part.text === undefined) return <Media part={part} />;
  if (!part.thought && isJson(part.text)) return <Code text={part.text} language="json" />;
  if (!part.thought) return <Markdown text={part.text} />;
  return (
    <Disclosure class="thought" summary="Reasoning">
      <Markdown text={part.text} />
    </Disclosure>
  );
}

/** Markdown would take a JSON answer's backslashes and asterisks for its own. */
function isJson(text: string): boolean {
  try {
    return /^\s*[{[]/.test(text) && Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}

function tokensOf(usage: Usage): string {
  const counts = [
    [usage.promptTokenCount, "tokens in"],
    [usage.cachedContentTokenCount, "cached"],
    [usage.thoughtsTokenCount, "reasoning"],
    [usage.candidatesTokenCount, "out"],
  ] as const;
  return counts.flatMap(([count, kind]) => (count ? `${count.toLocaleString("en")} ${kind}` : [])).join(", ");
}

function placeOf(scope: string): string {
  const item = itemOfScope(scope);
  return item === undefined ? "as a tool" : `item ${item}`;
}
