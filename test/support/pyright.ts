import { packageFile } from "../../runtime/machine/package-file.js";
import type { Folder } from "./scratch.js";

/** Pyright's errors in some of a project's files. Lines count from 1. */
export function pyrightErrors(project: Folder, ...files: string[]) {
  const args = [packageFile("node_modules/pyright/index.js"), "--outputjson", "--pythonversion", "3.14", ...files];
  const { generalDiagnostics, summary } = JSON.parse(project.exec(process.execPath, args).stdout);
  if (summary.filesAnalyzed < files.length) throw new Error(`pyright read only ${summary.filesAnalyzed} files`);
  return (
    generalDiagnostics as { severity: string; file: string; message: string; range: { start: { line: number } } }[]
  )
    .filter(({ severity }) => severity === "error")
    .map(({ file, range, message }) => ({ file, line: range.start.line + 1, message }));
}
