import type { AppDeclaration } from "../../runtime/app/declaration.js";
import { CARRIED_FOLDER } from "../../runtime/machine/package-file.js";

export const DESCRIPTION_FILE = `${CARRIED_FOLDER}/apps.json`;
/** The compiled workflow, in a bundle that holds Temporal's SDK. */
export const WORKFLOW_FILE = `${CARRIED_FOLDER}/workflow.js`;

/** What a bundle's server reads as it starts. */
export interface BundleDescription {
  /** With paths from the bundle's root. */
  readonly apps: readonly AppDeclaration[];
  /** For each app, in order: the specs that declare its handlers, and which those are. */
  readonly handlers: readonly (readonly { readonly spec: string; readonly names: readonly string[] }[])[];
  /** The packages that run only on the platform that they were installed on. */
  readonly native?: { readonly packages: readonly string[]; readonly platform: string } | undefined;
}

/** The system, the processor and, on Linux, the C library. */
export function currentPlatform(): string {
  const { platform, arch, report } = process;
  if (platform !== "linux") return `${platform}-${arch}`;
  // The report would otherwise look up the name of each open socket's peer.
  Object.assign(report, { excludeNetwork: true });
  const { header } = report.getReport() as { header: { glibcVersionRuntime?: string } };
  return `linux-${arch}-${header.glibcVersionRuntime ? "glibc" : "musl"}`;
}
