import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Call, hasFailed, wasStopped } from "../timeline/calls.js";
import { counted } from "../widgets/format.js";

/** Drawn at first: this many calls, this many more that failed or have not ended, and all that needed approval. */
const FIRST_CALLS = 10;
const UNUSUAL_CALLS = 50;
const PAGE = 100;

/** The calls that one piece of code has made. Each run of ordinary ones is folded into a button that draws more. */
export function InnerCalls({ calls, view }: { calls: readonly Call[]; view: (call: Call) => VNode }): VNode {
  const [unfolded, setUnfolded] = useState<ReadonlySet<string>>(new Set());
  const unfold = (run: readonly Call[]): void =>
    setUnfolded(new Set([...unfolded, ...run.slice(0, PAGE).map(({ id }) => id)]));
  return (
    <figure class="inner">
      <figcaption>{summaryOf(calls, "call")}</figcaption>
      <ol aria-label="Calls from the code">
        {rowsOf(calls, unfolded).map((row) =>
          Array.isArray(row) ? (
            <li key={`from ${row[0]?.id}`}>
              <button type="button" class="quiet" onClick={() => unfold(row)}>
                {summaryOf(row, "more call")}
              </button>
            </li>
          ) : (
            <li key={row.id}>{view(row)}</li>
          ),
        )}
      </ol>
    </figure>
  );
}

/** Each call that is drawn, and a list for each run of those that are not. */
function rowsOf(calls: readonly Call[], unfolded: ReadonlySet<string>): (Call | Call[])[] {
  const unusual = new Set(
    calls.filter((call) => !call.response || wasStopped(call) || hasFailed(call)).slice(0, UNUSUAL_CALLS),
  );
  const rows: (Call | Call[])[] = [];
  for (const [index, call] of calls.entries()) {
    const last = rows.at(-1);
    const wasAsked = call.approval || call.holdsApproval;
    if (index < FIRST_CALLS || wasAsked || unusual.has(call) || unfolded.has(call.id)) rows.push(call);
    else if (Array.isArray(last)) last.push(call);
    else rows.push([call]);
  }
  return rows;
}

function summaryOf(calls: readonly Call[], noun: string): string {
  const failed = calls.filter((call) => hasFailed(call)).length;
  return counted(calls.length, noun) + (failed > 0 ? `, ${failed.toLocaleString("en")} failed` : "");
}
