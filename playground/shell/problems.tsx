import type { VNode } from "preact";
import type { DevStatus } from "../../cli/dev/api.js";
import { Disclosure } from "../widgets/controls.js";
import { counted } from "../widgets/format.js";

export function errorCount({ diagnostics, failures }: DevStatus): number {
  return failures.length + diagnostics.filter(({ severity }) => severity === "error").length;
}

export function Problems({ status }: { status: DevStatus }): VNode | null {
  const { diagnostics, failures, apps } = status;
  if (diagnostics.length + failures.length === 0) return null;
  const errors = errorCount(status);
  const summary = (
    <>
      <strong>
        {errors > 0 ? `The build has ${counted(errors, "error")}` : counted(diagnostics.length, "warning")}
      </strong>
      {errors > 0 && apps.length > 0 && <span>The last good build is still serving.</span>}
    </>
  );
  return (
    <section aria-label="Build problems" aria-live="polite">
      <Disclosure
        key={errors > 0}
        class={`problems ${errors > 0 ? "bad" : "warn"}`}
        summary={summary}
        open={errors > 0}
      >
        <ul>
          {diagnostics.map(({ file, line, column, length, sourceLine, severity, code, message }, index) => (
            <li key={index} class={severity === "error" ? "bad" : "warn"}>
              <p>
                <code>{`${file}:${line}:${column}`}</code> {message} <span class="meta">{code}</span>
              </p>
              {sourceLine && (
                <pre>
                  <span class="gutter">{line}</span>
                  {sourceLine.slice(0, column - 1)}
                  <mark>{sourceLine.slice(column - 1, column - 1 + length) || " "}</mark>
                  {sourceLine.slice(column - 1 + length)}
                </pre>
              )}
            </li>
          ))}
          {failures.map((failure) => (
            <li key={failure}>
              <pre>{failure}</pre>
            </li>
          ))}
        </ul>
      </Disclosure>
    </section>
  );
}
