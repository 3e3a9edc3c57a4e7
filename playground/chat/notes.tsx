import { CornerDownRight, Database, FileOutput, FoldVertical, Globe } from "lucide";
import type { VNode } from "preact";
import type { CompactionStep } from "../../runtime/core/event.js";
import type { WireEvent } from "../connection/wire.js";
import { isCancellation, otherSavesOf } from "../timeline/timeline.js";
import { Failure, Icon } from "../widgets/controls.js";
import { brief } from "../widgets/format.js";
import { link } from "../widgets/markdown.js";

const COMPACTIONS: Record<CompactionStep["kind"], string> = {
  shorten: "Shortened long messages and results",
  flatten: "Retold earlier calls and files as text",
  withhold: "Withheld what the provider refused",
  replace: "Condensed earlier messages",
};

/** What an event did beside speaking, and why its run ended if it failed. */
export function Notes({ event }: { event: WireEvent }): VNode {
  const { errorMessage } = event;
  return (
    <>
      <Effects event={event} />
      {errorMessage &&
        (isCancellation(event) ? <p class="meta">This turn was stopped.</p> : <Failure message={errorMessage} />)}
    </>
  );
}

function Effects({ event }: { event: WireEvent }): VNode {
  const { actions, author, customMetadata, groundingMetadata } = event;
  return (
    <ul class="effects">
      {groundingMetadata?.groundingChunks.map(({ web: { uri, title } }) => (
        <li key={`source ${uri}`}>
          <Icon of={Globe} /> Source: {link(uri, title || uri, title || uri)}
        </li>
      ))}
      {Object.entries(actions.stateDelta).map(([key, value]) => (
        <li key={key}>
          <Icon of={Database} /> Set <code>{key}</code> to <code>{brief(value)}</code>
        </li>
      ))}
      {otherSavesOf(event).map(([name, version]) => (
        <li key={`artifact ${name}`}>
          <Icon of={FileOutput} /> Saved <code>{name}</code> as version {version}
        </li>
      ))}
      {actions.transferToAgent && (
        <li>
          <Icon of={CornerDownRight} /> Transferred to <code>{actions.transferToAgent}</code>
        </li>
      )}
      {customMetadata?.compaction && (
        <li>
          <Icon of={FoldVertical} /> {COMPACTIONS[customMetadata.compaction.steps.at(-1)?.kind ?? "shorten"]} for{" "}
          <code>{author}</code>
        </li>
      )}
    </ul>
  );
}
