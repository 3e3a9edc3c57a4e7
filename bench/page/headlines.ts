import { type Comparison, comparisonsIn } from "./tables.js";

interface Headline {
  readonly label: string;
  readonly suite: string;
  /** How the first cell of its rows begins. */
  readonly rows: string;
  /** Something in those rows that is no peer, such as a floor. */
  readonly except?: string;
}

/** What the chart shows, by group. */
const HEADLINES: Readonly<Record<string, readonly Headline[]>> = {
  Agents: [
    { label: "A step, in a run of 10", suite: "runtime", rows: "One step, in a run of 10" },
    { label: "A step, in a run of 400", suite: "runtime", rows: "One step, in a run of 400" },
    { label: "Launch to first answer", suite: "launch", rows: "Launch to first answer" },
    { label: "A stream of 10,000 chunks", suite: "models", rows: "A stream of 10,000 chunks" },
    { label: "A map of 1,000 model calls", suite: "workflows", rows: "A `map` of 1,000, with a model call" },
    { label: "A map of 1,000 functions", suite: "workflows", rows: "A `map` of 1,000, with a function call" },
  ],
  Serving: [
    { label: "A bundle's launch", suite: "launch", rows: "A bundle's launch, on", except: "a bare route" },
    { label: "A turn over HTTP", suite: "server", rows: "Time per turn, with one client" },
    { label: "A streamed chat turn", suite: "chat", rows: "Time per streamed turn" },
    {
      label: "A durable step, in a run of 10",
      suite: "durable",
      rows: "A durable step in a run of 10",
      except: "two bare commits",
    },
    {
      label: "A durable step, in a run of 400",
      suite: "durable",
      rows: "A durable step in a run of 400",
      except: "two bare commits",
    },
  ],
  "The model's code": [
    { label: "A clean Python call", suite: "python", rows: "One-shot call on a clean interpreter" },
    { label: "Cold start to a Python result", suite: "python", rows: "Cold process to first result" },
    { label: "Compute-heavy Python", suite: "python", rows: "Compute-heavy code" },
    { label: "A clean pandas call, native", suite: "native", rows: "A clean call that groups a CSV" },
    { label: "A clean JavaScript call", suite: "code-mode", rows: "A clean JavaScript call" },
    { label: "100 tool calls from JavaScript", suite: "code-mode", rows: "100 tool calls from JavaScript" },
    { label: "Reading 100 MB at once", suite: "python-data", rows: "Reading a 100 MB CSV from a mount, in one" },
    { label: "Reading 10,000 small files", suite: "python-data", rows: "Reading 10,000 files" },
    { label: "10,000 flushed writes", suite: "python-data", rows: "10,000 small writes to a mount, each flushed" },
    { label: "A trivial Python call", suite: "python-peers", rows: "A trivial one-shot call" },
  ],
};

export interface Group {
  readonly title: string;
  readonly bars: readonly Comparison[];
}

/** Each headline by its label, from the one of its rows in which we do worst. */
export function headlinesOf(page: string): Group[] {
  return Object.entries(HEADLINES).map(([title, headlines]) => ({
    title,
    bars: headlines.map(({ label, suite, rows, except }) => {
      const [worst] = comparisonsIn(page, suite)
        .filter(({ what, against }) => what.startsWith(rows) && against !== except)
        .sort((a, b) => b.cost - a.cost);
      if (!worst)
        throw new Error(`the chart needs a row of "${suite}" that begins "${rows}"; see bench/page/headlines.ts`);
      return { ...worst, what: label };
    }),
  }));
}
