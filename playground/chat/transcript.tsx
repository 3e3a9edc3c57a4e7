import { ArrowDown } from "lucide";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { AppDeclaration } from "../../runtime/app/declaration.js";
import type { Snapshot } from "../conversation/conversation.js";
import { type Entry, versionOf } from "../timeline/calls.js";
import type { Timeline } from "../timeline/timeline.js";
import { Icon } from "../widgets/controls.js";
import { Kept } from "../widgets/kept.js";
import { EntryView, RewindNoteView } from "./entry-view.js";

/** A long session opens at its end, and earlier entries are drawn on request. */
const PAGE = 100;
const NEAR_END_PX = 48;

interface TranscriptProps {
  readonly timeline: Timeline;
  readonly snapshot: Snapshot;
  readonly declaration: AppDeclaration;
  /** What follows the last entry. */
  readonly children: ComponentChildren;
}

export function Transcript({ timeline: { entries }, snapshot, declaration, children }: TranscriptProps): VNode {
  const { running, partials, unsent, rewindNotes } = snapshot;
  const [first, setFirst] = useState(() => firstShown(entries));
  const [away, setAway] = useState(false);
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const lastTop = useRef(0);
  const fromEnd = useRef<number | undefined>(undefined);

  const toEnd = (): void => {
    following.current = true;
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  };
  // Only new content is followed: opening a card must not move it from under the reader.
  useLayoutEffect(() => {
    if (following.current) toEnd();
  }, [snapshot]);
  useLayoutEffect(() => {
    if (running) toEnd();
  }, [running]);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => following.current && toEnd());
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const box = scroller.current;
    if (box && fromEnd.current !== undefined) box.scrollTop = box.scrollHeight - fromEnd.current;
  }, [first]);

  const onScroll = ({ scrollHeight, scrollTop, clientHeight }: HTMLElement): void => {
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) following.current = true;
    else if (scrollTop < lastTop.current) following.current = false;
    lastTop.current = scrollTop;
    setAway(!following.current);
  };
  const showEarlier = (): void => {
    const box = scroller.current;
    if (box) fromEnd.current = box.scrollHeight - box.scrollTop;
    if (first <= PAGE) box?.focus();
    setFirst(Math.max(0, first - PAGE));
  };

  const drawn = (entry: Entry, isRunning: boolean): VNode => (
    <Kept
      key={entry.event.id}
      inputs={[versionOf(entry), declaration, isRunning]}
      draw={() => <EntryView entry={entry} declaration={declaration} running={isRunning} />}
    />
  );
  const notesBefore = (eventId: string | undefined): VNode[] =>
    rewindNotes
      .filter(({ before }) => before === eventId)
      .map(({ id, text }) => <RewindNoteView key={id} text={text} />);
  const settled = useMemo(() => {
    const turnStart = entries.findLastIndex(({ event, said }) => event.author === "user" && said.length > 0);
    const shown = entries
      .slice(first)
      .flatMap((entry, index) => [...notesBefore(entry.event.id), drawn(entry, running && first + index > turnStart)]);
    return [...shown, ...notesBefore(undefined)];
  }, [entries, rewindNotes, first, declaration, running]);
  const arriving = [...partials, ...(unsent ? [unsent] : [])].map((event) =>
    drawn({ event, said: event.content?.parts ?? [], calls: [], seconds: undefined }, true),
  );

  return (
    <div class="transcript">
      <div
        class="scroller"
        role="log"
        aria-label="Conversation"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
        tabIndex={0}
        ref={scroller}
        onScroll={(event) => onScroll(event.currentTarget)}
        // An image takes its height only once it has loaded.
        onLoadCapture={() => following.current && toEnd()}
      >
        <div class="column">
          {first > 0 && (
            <button type="button" class="earlier" onClick={showEarlier}>
              Show earlier ({first.toLocaleString("en")} more)
            </button>
          )}
          {/* In one list, a reply keeps its elements when it becomes whole. */}
          {[...settled, ...arriving]}
          {children}
        </div>
      </div>
      {away && (
        <button type="button" class="latest" onClick={toEnd}>
          <Icon of={ArrowDown} /> Latest
        </button>
      )}
    </div>
  );
}

/** The last page is drawn, and all from the first code that waits, since its approval is asked for within it. */
function firstShown(entries: readonly Entry[]): number {
  const lastPage = Math.max(0, entries.length - PAGE);
  const waiting = entries.findIndex(({ calls }) => calls.some(({ holdsWaiting }) => holdsWaiting));
  return waiting < 0 ? lastPage : Math.min(waiting, lastPage);
}
