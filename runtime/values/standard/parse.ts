import type { StandardSchema } from "../../core/standard-schema.js";
import type { Checked } from "../../core/tool.js";
import { Mismatch } from "../schema/mismatch.js";
import { runValidation } from "./vendors.js";

const MOST_ISSUES = 10;
const LONGEST_MESSAGE = 500;

/** The library's own validation, with its defaults, coercions and transforms. It rejects with what one of those throws. */
export async function parse(schema: StandardSchema, value: unknown): Promise<Checked<unknown>> {
  const result = await runValidation(schema, value);
  if (!result.issues) return { ok: true, value: result.value };
  // A library's lists may be of its own classes, whose `map` and `slice` differ from an array's.
  const problems = Array.from(result.issues, ({ message, path = [] }) => {
    const keys = Array.from(path, (step) => (typeof step === "object" ? step.key : step));
    const steps = keys.map((key) => (typeof key === "number" ? key : String(key)));
    return new Mismatch(message.slice(0, LONGEST_MESSAGE), steps).describe();
  });
  if (problems.length > MOST_ISSUES)
    problems.splice(MOST_ISSUES, Infinity, `and ${problems.length - MOST_ISSUES} more`);
  return { ok: false, problem: problems.join("; ") };
}
