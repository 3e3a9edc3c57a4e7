// The locale methods, by the realm's own `Intl`. Nothing here reads the clock, or the machine's locale or time zone.

import type { LocaleOperation } from "../natives.js";

type Options = Readonly<Record<string, unknown>>;
type Formatter = (value: string, other: string) => string;
type Maker = (locales: string[], options: Options) => Formatter;

const DEFAULT_LOCALE = "en-US";
const MAX_KEPT = 64;
const DATE = {
  fields: ["dateStyle", "weekday", "year", "month", "day"],
  defaults: { year: "numeric", month: "numeric", day: "numeric" },
};
const TIME = {
  fields: ["timeStyle", "dayPeriod", "hour", "minute", "second", "fractionalSecondDigits"],
  defaults: { hour: "numeric", minute: "numeric", second: "numeric" },
};

const MAKERS: Readonly<Record<LocaleOperation, Maker>> = {
  compare(locales, options) {
    const { compare } = new Intl.Collator(locales, options);
    return (value, other) => String(compare(value, other));
  },
  upper: (locales) => (value) => value.toLocaleUpperCase(locales),
  lower: (locales) => (value) => value.toLocaleLowerCase(locales),
  number: numbers(Number),
  bigint: numbers(BigInt),
  date: dates("toLocaleDateString", [DATE]),
  time: dates("toLocaleTimeString", [TIME]),
  dateTime: dates("toLocaleString", [DATE, TIME]),
};

/** Making a formatter takes far longer than using one. */
const kept = new Map<string, Formatter>();

export function applyLocale(operation: LocaleOperation, settings: string, value: string, other: string): string {
  try {
    return `S${formatterFor(operation, settings)(value, other)}`;
  } catch (error) {
    return (error instanceof RangeError ? "R" : "T") + (error as Error).message;
  }
}

function formatterFor(operation: LocaleOperation, settings: string): Formatter {
  const known = kept.get(operation + settings);
  if (known) return known;
  const { locales, options = {} } = JSON.parse(settings);
  const formatter = MAKERS[operation]([...Intl.getCanonicalLocales(locales), DEFAULT_LOCALE], options);
  if (kept.size === MAX_KEPT) kept.clear();
  kept.set(operation + settings, formatter);
  return formatter;
}

function numbers(read: (text: string) => number | bigint): Maker {
  return (locales, options) => {
    const { format } = new Intl.NumberFormat(locales, options);
    return (value) => format(read(value));
  };
}

function dates(method: keyof Date & `toLocale${string}`, parts: readonly (typeof DATE | typeof TIME)[]): Maker {
  return (locales, given) => {
    const options = { timeZone: "UTC", ...given };
    // The method refuses some options that a formatter takes.
    new Date(0)[method](locales, options);
    const isChosen = parts.some(({ fields }) => fields.some((field) => field in given));
    const defaults = isChosen ? [] : parts.map((part) => part.defaults);
    const { format } = new Intl.DateTimeFormat(locales, Object.assign(options, ...defaults));
    // Versions of Node differ in the space that they put before AM and PM.
    return (value) => format(Number(value)).replaceAll("\u202f", " ");
  };
}
