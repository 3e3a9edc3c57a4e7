import type { VNode } from "preact";
import type { ModelCall } from "../../cli/dev/api.js";
import { extentOf, isGroup, lanesOf, type Span } from "../timeline/spans.js";
import { Disclosure } from "../widgets/controls.js";
import { duration } from "../widgets/format.js";

/** A bar's drawing is this wide, and no call in it is narrower than `LEAST_WIDTH`. */
const WIDTH = 1000;
const LEAST_WIDTH = 8;

/** A span with more children than this is closed at first. */
const OPEN_UP_TO = 6;

interface ChartProps {
  readonly spans: readonly Span[];
  readonly onOpen: (call: ModelCall) => void;
}

/** The stretch of time that every bar is drawn on. */
interface Axis {
  readonly start: number;
  readonly seconds: number;
}

export function SpanChart({ spans, waited, onOpen }: ChartProps & { waited: number }): VNode {
  const { start, end = start } = extentOf(spans);
  const axis = { start, seconds: Math.max(end, ...spans.map((span) => span.start)) - start };
  return (
    <section class="spans" aria-label="Calls over time">
      <header class="heading">
        <h2>Calls over time</h2>
        <span class="meta">{duration(axis.seconds)}</span>
      </header>
      <Rows spans={spans} axis={axis} onOpen={onOpen} />
      {waited > 0 && <p class="meta">These times leave out {duration(waited)} of waiting for approval.</p>}
      <p class="meta">Choose a model call to see its request.</p>
    </section>
  );
}

function Rows({ spans, axis, onOpen }: ChartProps & { axis: Axis }): VNode {
  return (
    <ol>
      {spans.map((span) => {
        const { id, children, modelCall } = span;
        const row = <Row span={span} axis={axis} />;
        return (
          <li key={id}>
            {modelCall ? (
              <button type="button" class="quiet span" onClick={() => onOpen(modelCall)}>
                {row}
              </button>
            ) : children.length > 0 ? (
              <Disclosure
                class="span-group"
                summary={row}
                open={span.kind !== "batch" && children.length <= OPEN_UP_TO}
              >
                <Rows spans={children} axis={axis} onOpen={onOpen} />
              </Disclosure>
            ) : (
              <div class="span">{row}</div>
            )}
          </li>
        );
      })}
    </ol>
  );
}

function Row({ span, axis }: { span: Span; axis: Axis }): VNode {
  const { name, start, end, hasFailed, modelCall } = span;
  return (
    <>
      <span class={isGroup(span) ? "span-name" : "span-name of-call"} title={name}>
        {name}
        {modelCall && <span class="meta"> {modelCall.purpose ?? "model"}</span>}
      </span>
      {hasFailed && <span class="span-failed">{isGroup(span) ? "has failure" : "failed"}</span>}
      <span class="meta span-time">{end === undefined ? "not ended" : duration(end - start)}</span>
      <Bar span={span} axis={axis} />
    </>
  );
}

/** A group's bar shows each of its calls, and those that ran at once lie side by side. */
function Bar({ span, axis }: { span: Span; axis: Axis }): VNode {
  const lanes = lanesOf(span);
  const at = (time: number): number => ((time - axis.start) / (axis.seconds || 1)) * (WIDTH - LEAST_WIDTH);
  const paths = new Map<string, string>();
  for (const [y, lane] of lanes.entries()) {
    for (const { kind, start, end = start, hasFailed } of lane) {
      const [tone, width] = [hasFailed ? "failed" : kind, Math.max(LEAST_WIDTH, at(end) - at(start))];
      paths.set(tone, `${paths.get(tone) ?? ""}M${at(start)} ${y + 0.1}h${width}v0.8h${-width}z`);
    }
  }
  return (
    <svg class="span-bar" viewBox={`0 0 ${WIDTH} ${lanes.length}`} preserveAspectRatio="none" aria-hidden="true">
      {["model", "call", "failed"].map(
        (tone) => paths.has(tone) && <path key={tone} class={`of-${tone}`} d={paths.get(tone)} />,
      )}
    </svg>
  );
}
