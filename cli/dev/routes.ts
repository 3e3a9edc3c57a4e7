import { readFileSync } from "node:fs";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { streamSSE } from "hono/streaming";
import type { Locals } from "../../runtime/core/context.js";
import { messageOf } from "../../runtime/core/error.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import type { Runner } from "../../runtime/runner.js";
import { validate } from "../../runtime/values/schema/validate.js";
import { CommandError } from "../exit.js";
import type { DevStatus, FollowRequest, RunBatch, SaveTestRequest } from "./api.js";
import { modelCallRoutes } from "./model-call-routes.js";
import { RunRelay } from "./run-relay.js";
import { saveTest } from "./save-test.js";
import { newSessionState, SessionLister } from "./user-sessions.js";
import type { Workbench } from "./workbench.js";

const PAGE_FILES = {
  "/": ["index.html", "text/html"],
  "/app.js": ["app.js", "text/javascript"],
  "/app.css": ["app.css", "text/css"],
} as const;

const SELF = "'self'";
const SESSION_FIELDS = ["appName", "userId", "sessionId"] as const;

/** The playground's page, and the routes that only it uses. */
export function playgroundRoutes(workbench: Workbench, locals?: Locals): Hono {
  const routes = new Hono();
  const relay = new RunRelay();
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

  routes.route("/dev", modelCallRoutes(workbench));
  routes.get("/dev/status", (exchange) =>
    streamSSE(exchange, async (stream) => {
      const send = (status: DevStatus): void => void stream.writeSSE({ data: JSON.stringify(status) });
      const pass = (batch: RunBatch): void => void stream.writeSSE({ event: "batch", data: JSON.stringify(batch) });
      send(workbench.status);
      workbench.on("status", send);
      relay.on("batch", pass).endAll();
      await new Promise<void>((left) => stream.onAbort(left));
      workbench.off("status", send);
      relay.off("batch", pass);
    }),
  );

  const lister = new SessionLister();
  routes.get("/dev/sessions", async (exchange) => {
    const count = Number(exchange.req.query("count"));
    if (!Number.isInteger(count) || count < 1) throw new CommandError("count must be a whole number above 0");
    return exchange.json(await lister.list(...userIn(exchange, workbench), count));
  });
  routes.get("/dev/state", async (exchange) =>
    exchange.json<object>(await newSessionState(...userIn(exchange, workbench))),
  );

  const small = bodyLimit({
    maxSize: 2 ** 16,
    onError: (exchange) => exchange.json({ detail: "the body is too large" }, 413),
  });
  routes.post("/dev/follows", small, async (exchange) => {
    const request = await bodyOf<FollowRequest>(exchange, [...SESSION_FIELDS, "runId", "followId"], ["after"]);
    const runner = workbench.runnerAt(request);
    if (!runner) throw new CommandError(`there is no app ${JSON.stringify(request.appName)}`);
    void relay.follow(runner, request);
    return exchange.json(null, 202);
  });
  routes.post("/dev/tests", small, async (exchange) => {
    const request = await bodyOf<SaveTestRequest>(exchange, [...SESSION_FIELDS, "name"]);
    return exchange.json(await saveTest(workbench, request, { locals, signal: exchange.req.raw.signal }));
  });
  return routes;
}

/** The app and the user that a request's query names. */
function userIn({ req }: Context, { runners }: Workbench): [runner: Runner, userId: string] {
  const { appName = "", userId } = req.query();
  const runner = runners.find((one) => one.appName === appName);
  if (!runner) throw new CommandError(`there is no app ${JSON.stringify(appName)}`);
  if (!userId) throw new CommandError("userId is missing");
  return [runner, userId];
}

/** A body whose fields are all text that is not empty. */
async function bodyOf<Body>(
  { req }: Context,
  required: (keyof Body & string)[],
  optional: (keyof Body & string)[] = [],
): Promise<Body> {
  const text = { type: "string", minLength: 1 } as const;
  const properties = Object.fromEntries([...required, ...optional].map((field) => [field, text]));
  const checked = validate({ type: "object", properties, required }, await req.json().catch(() => undefined));
  if (!checked.ok) throw new CommandError(checked.problem);
  return checked.value as Body;
}
