import { closeSync, openSync, readSync, statSync } from "node:fs";
import { basename } from "node:path";
import { hostPath } from "../../runtime/machine/host-path.js";
import { SESSION_FOLDER_PREFIX } from "../../runtime/sandbox/files/session-name.js";
import { STORE_FOLDER } from "../../runtime/sandbox/grants/mount-danger.js";

const SECRET_NAME =
  /^(\.env(\..*|rc)?|.*\.env|\.dev\.vars|\.(npmrc|pypirc|netrc|pgpass|git|git-credentials|ssh|aws|gnupg|kube|docker))$/;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----[\s\\nr]+[\w+/:-]{10}/;
const SQLITE_COMPANION = /-(wal|shm|journal|processes)$/;
/** A store's tables are named on its first pages, or in its write-ahead log until they reach those. */
const HEAD_BYTES = 2 ** 16;

/** Why a file or a folder must stay out of a bundle, if it must. */
export function privateReason(path: string): string | undefined {
  const name = basename(path).toLowerCase();
  if (hasSecretName(name)) return "it may hold secrets";
  if (name.startsWith(SESSION_FOLDER_PREFIX)) return "it belongs to a session";
  if (name === STORE_FOLDER) return "it is a store";
  const head = headOf(path);
  if (PRIVATE_KEY.test(head)) return "it holds a private key";
  const database = path.replace(SQLITE_COMPANION, "");
  const start = database === path ? head : headOf(database);
  const isStore = start.startsWith("SQLite format 3") && (start + headOf(`${database}-wal`)).includes("adk_gen_");
  return isStore ? "it is a store" : undefined;
}

export function hasSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

function headOf(path: string): string {
  if (!statSync(hostPath(path), { throwIfNoEntry: false })?.isFile()) return "";
  const descriptor = openSync(hostPath(path), "r");
  try {
    const head = Buffer.allocUnsafe(HEAD_BYTES);
    return head.toString("latin1", 0, readSync(descriptor, head));
  } finally {
    closeSync(descriptor);
  }
}
