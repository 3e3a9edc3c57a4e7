import { inspect } from "./inspect.js";
import { send, stringify } from "./natives.js";

const PLACEHOLDERS: Readonly<Record<string, (value: unknown) => string>> = {
  s: (value) => (value instanceof Error ? String(value) : shown(value)),
  d: (value) => inspect(typeof value === "bigint" ? value : Number(value)),
  i: (value) => inspect(typeof value === "bigint" ? value : Number.parseInt(String(value), 10)),
  f: (value) => inspect(Number.parseFloat(String(value))),
  j: (value) => stringify(value),
  o: (value) => inspect(value),
  O: (value) => inspect(value),
  c: () => "",
};

function shown(value: unknown): string {
  return typeof value === "string" ? value : inspect(value);
}

export function format(...values: unknown[]): string {
  const [first, ...rest] = values;
  if (typeof first !== "string" || rest.length === 0 || !first.includes("%")) return values.map(shown).join(" ");
  const filled = first.replace(/%([sdifjoOc%])/g, (whole, letter: string) => {
    if (letter === "%") return letter;
    return rest.length > 0 ? (PLACEHOLDERS[letter]?.(rest.shift()) ?? whole) : whole;
  });
  return [filled, ...rest.map(shown)].join(" ");
}

function tableOf(data: object, wanted?: readonly string[]): string {
  const entries: [unknown, unknown][] = data instanceof Map ? [...data] : Object.entries(data);
  const records = entries.map(([, row]) => (Object(row) === row ? row : { Values: row }) as Record<string, unknown>);
  const columns = wanted ?? [...new Set(records.flatMap((record) => Object.keys(record)))];
  const rows = records.map((record, index) => [
    shown(entries[index]?.[0]),
    ...columns.map((column) => (column in record ? inspect(record[column], 0).replace(/\n */g, " ") : "")),
  ]);
  const heading = ["(index)", ...columns];
  const widths = heading.map((title, at) =>
    rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), title.length),
  );
  const line = (cells: string[]): string => `│ ${cells.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join(" │ ")} │`;
  const rule = ([left, middle, right]: string): string =>
    left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  return [rule("┌┬┐"), line(heading), rule("├┼┤"), ...rows.map(line), rule("└┴┘")].join("\n");
}

let indent = "";
const counts = new Map<string, number>();
const startTimes = new Map<string, number>();

function printer(fd: 1 | 2): (...values: unknown[]) => void {
  return (...values) => send(fd, `${indent ? format(...values).replace(/^/gm, indent) : format(...values)}\n`);
}

const [log, error] = [printer(1), printer(2)];

function group(...values: unknown[]): void {
  if (values.length > 0) log(...values);
  indent += "  ";
}

function timeLog(label = "default"): void {
  log(`${label}: ${(performance.now() - (startTimes.get(label) ?? Number.NaN)).toFixed(3)}ms`);
}

export const guestConsole = {
  log,
  info: log,
  debug: log,
  error,
  warn: error,
  dir: (value: unknown, { depth }: { depth?: number | null } = {}) => log(inspect(value, depth === null ? 99 : depth)),
  table: (data: unknown, columns?: string[]) => log(Object(data) === data ? tableOf(data as object, columns) : data),
  trace: (...values: unknown[]) => error(inspect(new Error(format(...values))).replace("Error", "Trace")),
  assert(holds: unknown, ...values: unknown[]): void {
    if (!holds) error(values.length > 0 ? `Assertion failed: ${format(...values)}` : "Assertion failed");
  },
  count(label = "default"): void {
    counts.set(label, (counts.get(label) ?? 0) + 1);
    log(`${label}: ${counts.get(label)}`);
  },
  countReset: (label = "default") => void counts.delete(label),
  group,
  groupCollapsed: group,
  groupEnd(): void {
    indent = indent.slice(2);
  },
  time: (label = "default") => void startTimes.set(label, performance.now()),
  timeLog,
  timeEnd: timeLog,
};
