import { continuing } from "../durable/continuing.js";
import { steps } from "../durable/steps.js";
import { workers } from "../durable/workers.js";
import type { Row } from "../report.js";

export async function* suite(): AsyncIterable<Row> {
  yield await continuing();
  yield* steps();
  yield await workers();
}
