import type { SandboxDeclaration } from "../../runtime/app/declaration.js";
import { CAPABILITIES, DEFAULT_ENGINE } from "../../runtime/sandbox/engines/capabilities.js";
import { STEERING_TOOLS } from "../../runtime/sandbox/grants/function-problems.js";
import type { Mount, SandboxLimits } from "../../runtime/sandbox/grants/grants.js";
import { hostFolderProblem } from "../../runtime/sandbox/grants/mount-paths.js";
import { compact } from "../../runtime/values/json.js";
import { mapValues, unlessEmpty } from "../records.js";
import type * as Written from "../source/spec-types.js";
import type { Path } from "../source/tree.js";
import { lowerEnv } from "./env.js";
import type { Lowering } from "./lowering.js";
import { lockedPackages } from "./packages.js";
import { DURATION, lowerQuantity, memorySize, OUTPUT_SIZE, SIZE } from "./quantities.js";

export function lowerSandbox(lowering: Lowering, written: Written.Sandbox, name: string): SandboxDeclaration {
  const at = ["sandboxes", name];
  const { source } = lowering;
  const { engine = DEFAULT_ENGINE, mode = "one-shot", limits = {} } = written;
  for (const [index, host] of (written.functions ?? []).entries()) {
    // The check of the grants says why code cannot call these.
    if (lowering.declared("sandboxes").has(host) || STEERING_TOOLS.has(host)) continue;
    lowering.refer("function", host, [...at, "functions", index]);
  }
  if (mode === "one-shot" && limits.sessions !== undefined && !source.isDamaged([...at, "mode"])) {
    source.report(
      "no-effect",
      { keyOf: [...at, "limits", "sessions"] },
      "a one-shot sandbox holds no sessions; set mode: repl, or remove this",
    );
  }
  return compact<SandboxDeclaration>({
    engine: engine === DEFAULT_ENGINE ? undefined : engine,
    mode,
    mounts: unlessEmpty(
      mapValues(Object.entries(written.mounts ?? {}), (mount, path) =>
        lowerMount(lowering, mount, [...at, "mounts", path]),
      ),
    ),
    artifacts: written.artifacts,
    env: lowerEnv(source, written.env, [...at, "env"]),
    clock: written.clock || undefined,
    functions: unlessEmpty(written.functions),
    packages: lockedPackages(lowering.packages, name),
    limits: unlessEmpty(
      compact<Partial<SandboxLimits>>({
        timeoutMs: lowerQuantity(source, limits.timeout, [...at, "limits", "timeout"], DURATION),
        deadlineMs: lowerQuantity(source, limits.deadline, [...at, "limits", "deadline"], DURATION),
        memoryBytes: lowerQuantity(
          source,
          limits.memory,
          [...at, "limits", "memory"],
          memorySize(CAPABILITIES[engine].maxMemoryBytes),
        ),
        outputBytes: lowerQuantity(source, limits.output, [...at, "limits", "output"], OUTPUT_SIZE),
        functionTimeoutMs: lowerQuantity(
          source,
          limits.function_timeout,
          [...at, "limits", "function_timeout"],
          DURATION,
        ),
        sessions: limits.sessions,
        diskBytes: lowerQuantity(source, limits.disk, [...at, "limits", "disk"], SIZE),
      }),
    ),
  });
}

function lowerMount(lowering: Lowering, { from, access = "read-only", shared }: Written.Mount, at: Path): Mount {
  const { source } = lowering;
  const problem = hostFolderProblem(from);
  if (problem) source.report("invalid-value", [...at, "from"], `write a path relative to the spec file; ${problem}`);
  if (shared !== undefined && access === "read-only" && !source.isDamaged([...at, "access"])) {
    source.report(
      "no-effect",
      { keyOf: [...at, "shared"] },
      "every session sees the whole of a read-only mount; shared is for read-write ones",
    );
  }
  return compact<Mount>({
    from: lowering.projectPath(from),
    access,
    shared: (access === "read-write" && shared) || undefined,
  });
}
