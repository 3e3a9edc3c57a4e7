import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix } from "node:path";
import { compileSpec } from "../../generator/compile.js";
import type { Project } from "../../generator/project.js";
import type { Locals } from "../../runtime/core/context.js";
import { CommandError } from "../exit.js";
import type { App } from "../load-app.js";
import { type AttachmentCopy, writeCopies } from "../testing/attachment-copies.js";
import type { Failure } from "../testing/expectations.js";
import { runTest } from "../testing/run-test.js";

const TIMEOUT_SECONDS = 120;

export interface Trial {
  readonly app: App;
  readonly project: Project;
  /** The text of the app's spec, whose last test is the one to try. */
  readonly text: string;
  readonly copies: readonly AttachmentCopy[];
  readonly locals: Locals | undefined;
  readonly signal: AbortSignal;
}

/** Builds and runs a test that is not saved yet. Neither it nor its attachments are written to the project. */
export async function trialRun({ app, project, text, copies, locals, signal }: Trial): Promise<readonly Failure[]> {
  const specPath = app.spec.file;
  const unsaved = new Map(copies.map(({ file, bytes }) => [posix.join(posix.dirname(specPath), file), bytes]));
  unsaved.set(specPath, Buffer.from(text));
  const { diagnostics, result } = compileSpec(specPath, {
    ...project,
    read: (path) => unsaved.get(path) ?? project.read(path),
  });
  const test = result?.spec.tests.at(-1);
  if (!test) {
    const error = diagnostics.find(({ severity }) => severity === "error");
    throw new CommandError(`the test was not saved, since the spec would not build with it: ${error?.message}`);
  }
  const folder = mkdtempSync(join(tmpdir(), "adk-gen-trial-"));
  try {
    writeCopies(join(folder, posix.basename(specPath)), copies);
    const turns = test.turns.map((turn) => ({
      ...turn,
      attach: turn.attach.map((one) => ({ ...one, file: join(folder, posix.relative(dirname(specPath), one.file)) })),
    }));
    return await runTest(app, { ...test, turns }, { live: false, locals, timeoutSeconds: TIMEOUT_SECONDS, signal }, []);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
