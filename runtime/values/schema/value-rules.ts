import type { Json } from "../../core/json.js";
import type { JsonSchema, JsonType } from "../../core/json-schema.js";
import { getOwn, isPlain, isRecord, jsonEquals } from "../json.js";
import { FORMATS } from "./formats.js";
import { checkCount, Mismatch, show, wrongKind } from "./mismatch.js";

/** Applies `type`, `enum` and `const`. */
export function checkKind(schema: JsonSchema, value: unknown): Mismatch | undefined {
  if (schema.type !== undefined && !hasType(schema.type, value))
    return wrongKind(typeof schema.type === "string" ? schema.type : schema.type.join(" or "), value);
  if (schema.enum && !isAmong(schema.enum, value))
    return wrongKind(schema.enum.map((member) => JSON.stringify(member)).join(" or ") || "no value", value);
  if (schema.const !== undefined && !jsonEquals(schema.const, value))
    return wrongKind(JSON.stringify(schema.const), value);
  return undefined;
}

function hasType(type: JsonType | readonly JsonType[], value: unknown): boolean {
  if (typeof type !== "string") return type.some((one) => hasType(one, value));
  switch (type) {
    case "integer":
      return Number.isInteger(value);
    case "null":
      return value === null;
    case "array":
      return Array.isArray(value);
    case "object":
      return isPlain(value);
    default:
      return typeof value === type;
  }
}

function isAmong(members: readonly Json[], value: unknown): boolean {
  return typeof value === "object"
    ? members.some((member) => jsonEquals(member, value))
    : members.includes(value as Json);
}

export function checkString(schema: JsonSchema, value: string): string | Mismatch {
  if (schema.minLength !== undefined || schema.maxLength !== undefined) {
    let characters = 0;
    for (const _ of value) characters++;
    const mismatch = checkCount(characters, schema.minLength, schema.maxLength, "character");
    if (mismatch) return mismatch;
  }
  if (schema.pattern !== undefined && !compiled(schema.pattern).test(value)) {
    return new Mismatch(`${show(value)} does not match the pattern ${schema.pattern}`);
  }
  const format = schema.format && getOwn(FORMATS, schema.format);
  if (format && !format.test(value))
    return new Mismatch(`expected ${format.noun} such as ${format.example}, got ${show(value)}`);
  return value;
}

const patterns = new Map<string, RegExp>();

function compiled(pattern: string): RegExp {
  const expression = patterns.get(pattern) ?? new RegExp(pattern, "u");
  patterns.set(pattern, expression);
  return expression;
}

export function checkNumber(schema: JsonSchema, value: number): number | Mismatch {
  if (!Number.isFinite(value)) return new Mismatch(`expected a finite number, got ${value}`);
  if (schema.type === "integer" && !Number.isSafeInteger(value))
    return new Mismatch(`${value} is too large to be exact`);
  if (schema.minimum !== undefined && value < schema.minimum)
    return new Mismatch(`must be at least ${schema.minimum}, got ${value}`);
  if (schema.maximum !== undefined && value > schema.maximum)
    return new Mismatch(`must be at most ${schema.maximum}, got ${value}`);
  if (schema.exclusiveMinimum !== undefined && value <= schema.exclusiveMinimum)
    return new Mismatch(`must be more than ${schema.exclusiveMinimum}, got ${value}`);
  if (schema.exclusiveMaximum !== undefined && value >= schema.exclusiveMaximum)
    return new Mismatch(`must be less than ${schema.exclusiveMaximum}, got ${value}`);
  if (schema.multipleOf !== undefined && !isMultiple(value, schema.multipleOf))
    return new Mismatch(`must be a multiple of ${schema.multipleOf}, got ${value}`);
  return value;
}

/** Divides the numbers as they are written, since in binary 19.99 is no multiple of 0.01. */
function isMultiple(value: number, unit: number): boolean {
  const [dividend, divisor] = [decimalOf(value), decimalOf(unit)];
  const least = Math.min(dividend.exponent, divisor.exponent);
  const scaled = ({ digits, exponent }: Decimal): bigint => digits * 10n ** BigInt(exponent - least);
  return scaled(dividend) % scaled(divisor) === 0n;
}

interface Decimal {
  readonly digits: bigint;
  readonly exponent: number;
}

function decimalOf(value: number): Decimal {
  const [mantissa = "", power] = value.toExponential().split("e");
  const [whole, fraction = ""] = mantissa.split(".");
  return { digits: BigInt(whole + fraction), exponent: Number(power) - fraction.length };
}

/** Looks each item up by its text, so that a long list takes linear time. */
export function checkUnique(items: readonly Json[]): Mismatch | undefined {
  const places = new Map<string, number>();
  for (const [index, item] of items.entries()) {
    const text = JSON.stringify(item, typeof item === "object" ? withSortedKeys : undefined);
    const first = places.get(text);
    if (first !== undefined) return new Mismatch(`repeats item ${first}, and the items must all differ`, [index]);
    places.set(text, index);
  }
  return undefined;
}

function withSortedKeys(_key: string, value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
