// C's `strptime` and `asctime`, which Emscripten leaves to JavaScript.

import type { AddressSpace } from "../../wasm/realm/address-space.js";
import type { CApi } from "./c-api.js";

const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const MONTHS = "January February March April May June July August September October November December".split(" ");
/** The words of a `struct tm`. */
const FIELD = { S: 0, M: 1, H: 2, d: 3, m: 4, Y: 5, w: 6, j: 7, z: 9 } as const;
const SHORTHANDS: Readonly<Record<string, string>> = {
  ...{ A: "%a", B: "%b", h: "%b", e: "%d", n: " ", t: " ", c: "%a %b %d %H:%M:%S %Y", r: "%I:%M:%S %p" },
  ...{ D: "%m/%d/%y", x: "%m/%d/%y", F: "%Y-%m-%d", R: "%H:%M", T: "%H:%M:%S", X: "%H:%M:%S" },
};
const RANGES: Readonly<Record<string, readonly [least: number, most: number]>> = {
  ...{ S: [0, 60], M: [0, 59], H: [0, 23], I: [1, 12], d: [1, 31], m: [1, 12], j: [1, 366], w: [0, 6] },
  ...{ U: [0, 53], W: [0, 53], C: [0, 99], y: [0, 99], Y: [0, 9999] },
};
const NAMES: Readonly<Record<string, readonly string[]>> = { a: DAYS, b: MONTHS, p: ["AM", "PM"] };
export const DAY_MS = 86_400_000;

type Values = Partial<Record<string, number>>;

export function formatTime(space: AddressSpace<CApi>, time: number): string {
  const field = (name: keyof typeof FIELD): number => space.word(time + 4 * FIELD[name]);
  const clock = (["H", "M", "S"] as const).map((name) => `${field(name)}`.padStart(2, "0")).join(":");
  const day = `${DAYS[field("w")]?.slice(0, 3)} ${MONTHS[field("m")]?.slice(0, 3)}${`${field("d")}`.padStart(3)}`;
  return `${day} ${clock} ${field("Y") + 1900}\n`;
}

/** Sets the fields that the format gives. It returns the address of the rest of the text, or 0 if that does not fit. */
export function parseTime(space: AddressSpace<CApi>, text: number, format: number, into: number): number {
  const byteText = (address: number): string =>
    Array.from(space.bytes(address, space.api().strlen(address)), (byte) => String.fromCharCode(byte)).join("");
  const whole = byteText(text);
  const expanded = byteText(format).replace(/%[EO]?(.)/gs, (_, letter: string) => SHORTHANDS[letter] ?? `%${letter}`);
  const values: Values = {};
  let rest = whole;
  for (const [token, letter] of expanded.matchAll(/%([^%])|%%|./gs)) {
    const length = letter ? readValue(letter, rest, values) : readLiteral(token.slice(-1), rest);
    if (length === undefined) return 0;
    rest = rest.slice(length);
  }
  const fields = fieldsOf(values);
  for (const [name, place] of Object.entries(FIELD)) {
    if (fields[name] !== undefined) space.setWords(into + 4 * place, fields[name]);
  }
  return text + whole.length - rest.length;
}

function readLiteral(character: string, text: string): number | undefined {
  if (character.trim() === "") return text.length - text.trimStart().length;
  return text.startsWith(character) ? 1 : undefined;
}

/** Gives the length that it has read. */
function readValue(letter: string, text: string, values: Values): number | undefined {
  for (const [index, name] of NAMES[letter]?.entries() ?? []) {
    const form = [name, name.slice(0, 3)].find((one) => text.toLowerCase().startsWith(one.toLowerCase()));
    values[letter] = index;
    if (form) return form.length;
  }
  if (letter === "z") {
    const [zone, sign, hours = 0, minutes = 0] = /^(?:Z|([+-])(\d\d)(?::?(\d\d))?)/.exec(text) ?? [];
    values.z = (sign === "-" ? -60 : 60) * (60 * Number(hours) + Number(minutes));
    return zone?.length;
  }
  const [least, most] = RANGES[letter] ?? [1, 0];
  const digits = new RegExp(`^ *\\d{1,${`${most}`.length}}`).exec(text)?.[0];
  values[letter] = Number(digits);
  return Number(digits) >= least && Number(digits) <= most ? digits?.length : undefined;
}

function fieldsOf({ S, M, H, I, p = 0, d, m, b, Y, y, C, a, w = a, j, U, W, z }: Values): Values {
  const year = Y ?? (y === undefined ? C && 100 * C : y + 100 * (C ?? (y < 69 ? 20 : 19)));
  const month = b ?? (m && m - 1);
  const fields = { S, M, H: I === undefined ? H : (I % 12) + 12 * p, d, m: month, w, j: j && j - 1, z };
  if (year === undefined) return fields;
  const newYear = new Date(0).setUTCFullYear(year);
  const [week, weekStart] = U === undefined ? [W, 1] : [U, 0];
  const firstWeek = (7 + weekStart - new Date(newYear).getUTCDay()) % 7;
  const byWeek =
    week === undefined || w === undefined ? undefined : firstWeek + 7 * week - 7 + ((7 + w - weekStart) % 7);
  const day =
    d && month !== undefined ? (new Date(0).setUTCFullYear(year, month, d) - newYear) / DAY_MS : (fields.j ?? byWeek);
  if (day === undefined) return { ...fields, Y: year - 1900 };
  const date = new Date(newYear + day * DAY_MS);
  return {
    ...fields,
    Y: year - 1900,
    m: month ?? date.getUTCMonth(),
    d: d ?? date.getUTCDate(),
    w: date.getUTCDay(),
    j: day,
  };
}
