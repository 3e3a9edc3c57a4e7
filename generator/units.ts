export type Units = ReadonlyMap<string, number>;

export const DURATION_UNITS: Units = new Map(Object.entries({ ms: 1, s: 1000, m: 60_000, h: 3_600_000 }));

export const SIZE_UNITS: Units = new Map(
  Object.entries({ B: 1, KB: 1e3, KiB: 2 ** 10, MB: 1e6, MiB: 2 ** 20, GB: 1e9, GiB: 2 ** 30 }),
);

/** In the largest unit that states it exactly. */
export function formatQuantity(amount: number, units: Units): string {
  const [unit, size] = [...units].findLast(([, size]) => amount % size === 0 && (amount > 0 || size === 1)) ?? ["", 1];
  return `${amount / size}${unit}`;
}
