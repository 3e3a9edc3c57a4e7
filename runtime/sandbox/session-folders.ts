import { createHash } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { type SessionKey, sessionKeyText } from "../core/store.js";
import type { CheckedGrants, CheckedMount } from "./checked-grants.js";
import { DiskQuota } from "./files/disk-quota.js";
import { type HostFolder, SESSION_FOLDER_PREFIX } from "./files/host-volume.js";

/** The name of a session's own subfolder in a read-write mount. It is a hash, because ids may hold anything. */
function sessionFolderName(identity: SessionKey): string {
  return createHash("sha256").update(sessionKeyText(identity)).digest("hex").slice(0, 32);
}

/** A session's mounts, by the paths that Python sees. */
export function foldersOf(grants: CheckedGrants, identity: SessionKey): Map<string, HostFolder> {
  const quota = new DiskQuota(grants.limits.diskBytes, ownFolders(grants, identity));
  const folderOf = (mount: CheckedMount): HostFolder => ({
    root: rootOf(mount, identity),
    quota: mount.access === "read-write" ? quota : undefined,
    madeOnUse: mount.perSession,
  });
  return new Map(grants.mounts.map((mount) => [mount.path, folderOf(mount)]));
}

export async function removeOwnFolders(grants: CheckedGrants, identity: SessionKey): Promise<void> {
  for (const folder of ownFolders(grants, identity)) await rm(folder, { recursive: true, force: true });
}

function ownFolders({ mounts }: CheckedGrants, identity: SessionKey): string[] {
  return mounts.filter(({ perSession }) => perSession).map((mount) => rootOf(mount, identity));
}

function rootOf({ root, perSession }: CheckedMount, identity: SessionKey): string {
  return perSession ? join(root, SESSION_FOLDER_PREFIX + sessionFolderName(identity)) : root;
}
