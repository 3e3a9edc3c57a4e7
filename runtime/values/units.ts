export type Units = ReadonlyMap<string, number>;

export const DURATION_UNITS: Units = new Map(Object.entries({ ms: 1, s: 1000, m: 60_000, h: 3_600_000 }));

/** Node runs a longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const SIZE_UNITS: Units = new Map(
  Object.entries({ B: 1, KB: 1e3, KiB: 2 ** 10, MB: 1e6, MiB: 2 ** 20, GB: 1e9, GiB: 2 ** 30 }),
);

const PROSE_SIZE_UNITS: Units = new Map(Object.entries({ bytes: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 }));

/** In the largest unit that states it exactly. With no `gap`, it reads as it is written in a spec. */
export function formatQuantity(amount: number, units: Units, gap = ""): string {
  const isExact = (size: number): boolean => size === 1 || (amount > 0 && amount % size === 0);
  const [unit, size] = [...units].findLast(([, size]) => isExact(size)) ?? ["", 1];
  return `${amount / size}${gap}${unit}`;
}

/** For a model or an error. */
export function describeSize(bytes: number): string {
  return formatQuantity(bytes, PROSE_SIZE_UNITS, " ");
}

/** Always in seconds, the unit of a sandbox's `timeout_secs`. */
export function describeDuration(ms: number): string {
  return `${ms / 1000} s`;
}
