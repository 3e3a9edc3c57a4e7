import { DiskQuota } from "../../../files/disk-quota.js";
import { completeGrants } from "../../../grants/checked-grants.js";
import { runRequest } from "../../wasm/request.js";
import { libraryFolders, pyodideBuild } from "../build.js";
import { siteFolder } from "./layout.js";

const TIMEOUT_MS = 600_000;
const CODE = `import compileall, py_compile, re
mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
compileall.compile_dir(input, quiet=2, rx=re.compile("/tests?/"), invalidation_mode=mode)`;

/**
 * Compiles a set's sources on the stock base, where none of them runs. Sessions cannot write bytecode, so each would
 * otherwise compile what it imports. That still works for any file that this does not reach.
 */
export async function writeBytecode(folder: string, signal: AbortSignal): Promise<void> {
  const grants = completeGrants({ limits: { timeoutMs: TIMEOUT_MS } });
  const [path, site] = siteFolder(folder);
  const folders = new Map([[path, { ...site, quota: new DiskQuota(grants.limits.diskBytes, []) }]]);
  const { base } = pyodideBuild();
  await runRequest({
    request: { code: CODE, input: path, timeoutMs: TIMEOUT_MS, keepsState: false },
    image: undefined,
    host: { user: "packages", folders, signal },
    grants,
    base,
    ownFolders: libraryFolders(base),
  });
  signal.throwIfAborted();
}
