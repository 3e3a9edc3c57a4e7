import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { HeldSession } from "../../core/context.js";
import { type SessionKey, sessionKeyText } from "../../core/store.js";
import { DiskQuota } from "../files/disk-quota.js";
import type { HostFolder } from "../files/host-volume.js";
import { removeFolder } from "../files/remove-folder.js";
import { isSessionFolder, SESSION_FOLDER_PREFIX } from "../files/session-name.js";
import type { CheckedGrants, CheckedMount } from "../grants/checked-grants.js";
import { hasRunSince } from "./has-run.js";
import type { SandboxSetting } from "./setting.js";

/** Ends the name of the folder that holds what earlier sessions of the same ids have left. */
const EARLIER = "-earlier";

/** A session's mounts, by the paths that the code sees. */
export function foldersOf(grants: CheckedGrants, identity: SessionKey, held?: HeldSession): Map<string, HostFolder> {
  const quota = new DiskQuota(grants.limits.diskBytes, ownFolders(grants, identity));
  const folderOf = ({ root, access, perSession }: CheckedMount): HostFolder => {
    if (!perSession) return { root, quota: access === "read-write" ? quota : undefined };
    const own = ownFolder(root, identity);
    return { root: own, quota, madeOnUse: held ? markOf(own, held) : own };
  };
  return new Map(grants.mounts.map((mount) => [mount.path, folderOf(mount)]));
}

/**
 * Moves away any folder that an earlier session of the same ids has left. It is not deleted, because that session may
 * only have ended with its process, and the host may still want its files.
 */
export function claimOwnFolders(setting: SandboxSetting, identity: SessionKey, held: HeldSession): void {
  for (const folder of ownFolders(setting.grants, identity)) {
    if (!existsSync(folder) || existsSync(markOf(folder, held))) continue;
    if (readdirSync(folder).some(isSessionFolder) || isOlderThanSession(folder, setting, held)) {
      mkdirSync(folder + EARLIER, { recursive: true });
      renameSync(folder, join(folder + EARLIER, randomUUID()));
    } else {
      mkdirSync(markOf(folder, held), { recursive: true });
    }
  }
}

export async function removeOwnFolders(grants: CheckedGrants, identity: SessionKey): Promise<void> {
  for (const folder of ownFolders(grants, identity)) {
    await removeFolder(folder);
    await removeFolder(folder + EARLIER);
  }
}

/** Release 0.1.0 left no mark, so the log and the folder's last change must tell whose it is. */
function isOlderThanSession(folder: string, setting: SandboxSetting, { events }: HeldSession): boolean {
  const startMs = (events[0]?.timestamp ?? Number.POSITIVE_INFINITY) * 1000;
  return statSync(folder).ctimeMs < startMs && !hasRunSince(events, 0, setting);
}

/** An empty folder, hidden from the code, whose name tells a session from a later one of the same ids. */
function markOf(folder: string, { incarnation }: HeldSession): string {
  return join(folder, hiddenName(incarnation));
}

function ownFolders({ mounts }: CheckedGrants, identity: SessionKey): string[] {
  return mounts.filter(({ perSession }) => perSession).map(({ root }) => ownFolder(root, identity));
}

function ownFolder(root: string, identity: SessionKey): string {
  return join(root, hiddenName(sessionKeyText(identity)));
}

/** The name is a hash, because ids may hold anything. */
function hiddenName(id: string): string {
  return SESSION_FOLDER_PREFIX + createHash("sha256").update(id).digest("hex").slice(0, 32);
}
