import { isPlain } from "../json.js";

const PLAIN_KEY = /^[\p{L}_][\p{L}\p{N}_-]{0,59}$/u;

/** Why a value does not fit a schema, and where in the value. */
export class Mismatch {
  constructor(
    readonly problem: string,
    readonly path: readonly (string | number)[] = [],
    /** Set when the value is of another kind altogether, so that a union can list what it takes. */
    readonly expected?: string,
  ) {}

  under(key: string | number): Mismatch {
    return new Mismatch(this.problem, [key, ...this.path]);
  }

  describe(): string {
    const steps = this.path.map((key) =>
      typeof key === "string" && PLAIN_KEY.test(key) ? `.${key}` : `[${show(key)}]`,
    );
    if (steps.length > 12) steps.splice(6, steps.length - 12, "…");
    return steps.length === 0 ? this.problem : `${steps.join("").replace(/^\./, "")}: ${this.problem}`;
  }
}

export function checkCount(
  count: number,
  least: number | undefined,
  most: number | undefined,
  unit: string,
): Mismatch | undefined {
  const bound = (word: string, limit: number): Mismatch =>
    new Mismatch(`must have at ${word} ${limit} ${unit}${limit === 1 ? "" : "s"}, got ${count}`);
  if (least !== undefined && count < least) return bound("least", least);
  return most !== undefined && count > most ? bound("most", most) : undefined;
}

export function wrongKind(expected: string, value: unknown): Mismatch {
  return new Mismatch(`expected ${expected}, got ${show(value)}`, [], expected);
}

export function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
  if (Array.isArray(value)) return "an array";
  if (isPlain(value)) return "an object";
  if (typeof value === "object" && value !== null)
    return `an instance of ${Object.prototype.toString.call(value).slice(8, -1)}`;
  return typeof value === "function" || typeof value === "bigint" ? `a ${typeof value}` : String(value);
}
