import type { Diagnostic } from "../../generator/diagnostics/diagnostic.js";
import type { AppDeclaration } from "../../runtime/app/declaration.js";
import type { Role } from "../../runtime/core/content.js";
import type { JsonObject } from "../../runtime/core/json.js";
import type { ModelCallNotice, ModelCallProgress } from "../../runtime/machine/channels.js";

// What `adk-gen dev` tells the playground, beyond the ADK routes.

export interface DevApp {
  readonly name: string;
  /** The spec's path. */
  readonly file: string;
  readonly declaration: AppDeclaration;
  /** The grants page, in Markdown. */
  readonly grants: string;
}

/** Each unnamed event of `GET /dev/status`: one at once, and one after each build. */
export interface DevStatus {
  readonly revision: number;
  /** The file that stands in for the model, if one does. */
  readonly script?: string | undefined;
  /** The model that `--model` gives every agent. */
  readonly model?: string | undefined;
  readonly diagnostics: readonly Diagnostic[];
  /** What went wrong after the build, such as handlers that did not load. */
  readonly failures: readonly string[];
  /** Each app as it last built and loaded. */
  readonly apps: readonly DevApp[];
}

/** Each item of `GET /dev/apps/APP/users/USER/sessions/SESSION/turns/INVOCATION/model-calls`. */
export interface ModelCall
  extends ModelCallProgress,
    Pick<ModelCallNotice, "invocationId" | "agent" | "branch" | "isolationScope" | "after" | "purpose"> {
  /** Its place among the session's calls. */
  readonly index: number;
}

/** The answer to `GET /dev/apps/APP/users/USER/sessions/SESSION/model-calls/INDEX`. A file has its size, not its bytes. */
export interface SeenRequest {
  readonly systemInstruction: string;
  readonly tools: readonly (JsonObject & { readonly name: string; readonly description: string })[];
  readonly config: JsonObject;
  readonly contents: readonly { readonly role: Role; readonly parts: readonly JsonObject[] }[];
}

/** The body of `POST /dev/follows`, which has a run's events sent to every reader of `GET /dev/status`. */
export interface FollowRequest {
  /** The page's own name for this following. */
  readonly followId: string;
  readonly appName: string;
  readonly userId: string;
  readonly sessionId: string;
  readonly runId: string;
  /** The id of the last event that the page has. */
  readonly after?: string | undefined;
}

/** Each event named `batch` of `GET /dev/status`. */
export interface RunBatch<WireEvent = object> {
  readonly followId: string;
  /** How many batches of this following came before. */
  readonly index: number;
  readonly events: readonly WireEvent[];
  /** Set when the run has paused or ended, and also when a new reader has come. */
  readonly isLast: boolean;
  /** Why the run cannot be followed. */
  readonly error?: string | undefined;
}

/** Each item of `GET /dev/sessions?appName&userId&count`. `GET /dev/state?appName&userId` gives a new session's state. */
export interface ListedSession {
  readonly id: string;
  readonly lastUpdateTime: number;
  readonly title?: string | undefined;
}

/** The body of `POST /dev/tests`. The answer is a `SavedTest`, or 400 with `{ detail }`. */
export interface SaveTestRequest {
  readonly appName: string;
  readonly userId: string;
  readonly sessionId: string;
  readonly name: string;
}

export interface SavedTest {
  /** The spec's path. */
  readonly file: string;
  /** The paths of the copies that were made of the conversation's attachments, if it had any. */
  readonly attachments?: readonly string[];
}
