import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { streamSSE } from "hono/streaming";
import type { Session } from "../../runtime/core/context.js";
import { messageOf } from "../../runtime/core/error.js";
import type { JsonObject } from "../../runtime/core/json.js";
import { scopeOf } from "../../runtime/core/state.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { ArtifactView } from "../../runtime/session/artifact-view.js";
import { standingEvents } from "../../runtime/session/standing-events.js";
import { validate } from "../../runtime/values/validate.js";
import { CommandError } from "../exit.js";
import { applyChanges } from "../output-files.js";
import { planCopies, writeCopies } from "../testing/attachment-copies.js";
import { withTest } from "../testing/recording.js";
import type { DevStatus, SavedTest, SaveTestRequest } from "./api.js";
import type { Workbench } from "./workbench.js";

const PAGE_FILES = {
  "/": ["index.html", "text/html"],
  "/app.js": ["app.js", "text/javascript"],
  "/app.css": ["app.css", "text/css"],
} as const;

const SELF = "'self'";
const SAVE_FIELDS = ["appName", "userId", "sessionId", "name"];
const SAVE_SCHEMA = {
  type: "object",
  properties: Object.fromEntries(SAVE_FIELDS.map((field) => [field, { type: "string", minLength: 1 } as const])),
  required: SAVE_FIELDS,
} as const;

/** The playground's page, and the routes that only it uses. */
export function playgroundRoutes(workbench: Workbench): Hono {
  const routes = new Hono();
  const media = [SELF, "data:", "blob:"];
  routes.use(
    secureHeaders({
      strictTransportSecurity: false,
      contentSecurityPolicy: { defaultSrc: [SELF], imgSrc: media, mediaSrc: media, frameAncestors: ["'none'"] },
    }),
  );
  routes.notFound((exchange) => exchange.json({ detail: "Not Found" }, 404));
  routes.onError((error, exchange) =>
    exchange.json({ detail: messageOf(error) }, error instanceof CommandError ? 400 : 500),
  );

  for (const [path, [file, type]] of Object.entries(PAGE_FILES)) {
    routes.get(path, (exchange) =>
      exchange.body(readFileSync(packageFile(`dist/playground/${file}`), "utf8"), 200, {
        "content-type": `${type}; charset=utf-8`,
        "cache-control": "no-cache",
      }),
    );
  }

  routes.get("/dev/status", (exchange) =>
    streamSSE(exchange, async (stream) => {
      const send = (status: DevStatus): void => void stream.writeSSE({ data: JSON.stringify(status) });
      send(workbench.status);
      workbench.on("status", send);
      await new Promise<void>((left) => stream.onAbort(left));
      workbench.off("status", send);
    }),
  );

  const small = bodyLimit({
    maxSize: 2 ** 16,
    onError: (exchange) => exchange.json({ detail: "the body is too large" }, 413),
  });
  routes.post("/dev/tests", small, async (exchange) => {
    const checked = validate(SAVE_SCHEMA, await exchange.req.json().catch(() => undefined));
    if (!checked.ok) throw new CommandError(checked.problem);
    return exchange.json(await saveTest(workbench, checked.value as unknown as SaveTestRequest));
  });
  return routes;
}

/** The `user:` and `app:` keys that the conversation found there, and did not write. */
function inheritedState({ state, events }: Session<unknown>): JsonObject {
  const written = new Set(events.flatMap(({ actions }) => Object.keys(actions.stateDelta)));
  const entries = Object.entries(state.all() as JsonObject);
  return Object.fromEntries(entries.filter(([key]) => scopeOf(key) !== "session" && !written.has(key)));
}

async function saveTest(
  { runners, status }: Workbench,
  { appName, name, ...address }: SaveTestRequest,
): Promise<SavedTest> {
  const file = status.apps.find((app) => app.name === appName)?.file;
  const runner = runners.find((one) => one.appName === appName);
  const session = await runner?.sessions.get(address);
  if (file === undefined || !runner || !session) throw new CommandError("there is no such session");
  if (status.diagnostics.some((one) => one.file === file && one.severity === "error"))
    throw new CommandError(`mend the errors in ${file} first`);
  const artifacts = new ArtifactView(runner.store.artifacts, { appName, ...address });
  const events = standingEvents(session.events);
  const copies = await planCopies(file, name, events, artifacts);
  const before = readFileSync(file, "utf8");
  const after = withTest(before, name, events, inheritedState({ ...session, events }), copies);
  // The copies come first, since the change to the spec starts a build that looks for them.
  writeCopies(file, copies.values());
  applyChanges([{ kind: "changed", path: file, before, after }], resolve("."));
  const attachments = Array.from(copies.values(), (copy) => join(dirname(file), copy.file));
  return attachments.length > 0 ? { file, attachments } : { file };
}
