import { createHash } from "node:crypto";
import { hashesOf } from "../../../packaging/locked-wheel.js";
import type { HeldSession } from "../../core/context.js";
import { type SessionKey, sessionKeyText } from "../../core/store.js";
import type { CheckedGrants } from "../grants/checked-grants.js";
import type { SandboxSetting } from "../sessions/setting.js";
import type { Owner } from "./checkpoint.js";

/** `grantsHash` is that of an earlier owner of the same sandbox and session. */
export function ownerOf(
  setting: SandboxSetting,
  key: SessionKey,
  { hasAgent }: HeldSession,
  grantsHash?: string,
): Owner {
  const { engine, grants, agents } = setting;
  return { codec: engine.codec, grants: grantsHash ?? hashGrants(grants, key), agents: [...agents], hasAgent };
}

/** Neither order, limits nor host paths count. The session's key is the salt, since a variable may hold a secret. */
function hashGrants(grants: CheckedGrants, key: SessionKey): string {
  const { mounts, artifacts, env, clock, functions, packages } = grants;
  const lists = [
    [...mounts.map(({ path, access, perSession }) => [path, access, perSession]), ...(artifacts ? [artifacts] : [])],
    Object.entries(env),
    functions.map(({ name }) => name),
    packages.flatMap(hashesOf),
  ].map((list) => list.map((item) => JSON.stringify(item)).sort());
  return createHash("sha256")
    .update(JSON.stringify([sessionKeyText(key), clock, lists]))
    .digest("hex");
}
