import type { Diagnostic } from "../../generator/diagnostics/diagnostic.js";
import { renderDiagnostic } from "../../generator/diagnostics/render.js";
import { styled } from "./text.js";

export function printDiagnostics(diagnostics: readonly Diagnostic[]): void {
  for (const one of diagnostics) {
    const [head = "", ...source] = renderDiagnostic(one).split("\n");
    const colour = one.severity === "error" ? "red" : "yellow";
    process.stderr.write(
      `${styled(colour, head, process.stderr)}\n${styled("dim", source.join("\n"), process.stderr)}`,
    );
  }
}

export function diagnosticsAsJson(diagnostics: readonly Diagnostic[]): string {
  const fields = diagnostics.map(({ file, line, column, severity, code, message }) => ({
    file,
    line,
    column,
    severity,
    code,
    message,
  }));
  return JSON.stringify({ diagnostics: fields });
}
