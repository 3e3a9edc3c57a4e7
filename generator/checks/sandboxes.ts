import { resolve } from "node:path";
import { protectedPaths } from "../../runtime/app/protected-paths.js";
import { mountDanger } from "../../runtime/sandbox/mount-danger.js";
import { mountPathProblem } from "../../runtime/sandbox/mount-paths.js";
import { quote } from "../diagnostics/suggest.js";
import type { Spec } from "../ir.js";
import type { Lowering } from "../lower/lowering.js";

export function checkSandboxes(spec: Spec, { source, project }: Lowering): void {
  const guarded = protectedPaths(project.dir, project.folders, (path) => path, {
    cache: project.cache,
    sandboxes: [...spec.sandboxes.values()],
  });
  for (const [name, { mounts = {}, functions = [] }] of spec.sandboxes) {
    const earlier: string[] = [];
    for (const [path, { from, access }] of Object.entries(mounts)) {
      const at = ["sandboxes", name, "mounts", path];
      const problem = mountPathProblem(path);
      const overlapped = earlier.find((other) => `${path}/`.startsWith(`${other}/`) || other.startsWith(`${path}/`));
      if (problem) source.report("invalid-mount-path", { keyOf: at }, `the mount path ${quote(path)} ${problem}`);
      else if (overlapped)
        source.report(
          "overlapping-mounts",
          { keyOf: at },
          `the mounts ${overlapped} and ${path} overlap; neither may lie inside the other`,
        );
      else earlier.push(path);
      const danger = mountDanger(resolve(project.dir, from), access, guarded);
      if (danger) source.report(`mount-exposes-${danger.kind}`, [...at, "from"], `the mount ${path} ${danger.reason}`);
    }
    for (const [index, host] of functions.entries()) {
      const at = ["sandboxes", name, "functions", index];
      const { approval, longRunning } = spec.functions.get(host) ?? {};
      if (approval)
        source.report(
          "approval-in-sandbox",
          at,
          `${quote(host)} needs approval, and nobody can be asked while Python runs; list it under an agent's tools instead`,
        );
      if (longRunning)
        source.report("no-effect", at, `${quote(host)} is long-running, but Python only ever gets its first result`);
    }
  }
}
