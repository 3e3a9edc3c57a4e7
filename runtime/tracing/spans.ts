import type * as OpenTelemetry from "@opentelemetry/api";
import type { Agent } from "../core/agent.js";
import type { FunctionCall } from "../core/content.js";
import type { Locals, ToolContext } from "../core/context.js";
import { AdkError, messageOf } from "../core/error.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Llm, LlmRequest, LlmResponse } from "../core/llm.js";
import type { Tool } from "../core/tool.js";
import { isRecord } from "../values/json.js";
import { secretsIn } from "../values/secrets/local-secrets.js";
import { redact } from "../values/secrets/redaction.js";
import { modelIdentity, requestAttributes, requestContent, responseAttributes, responseContent } from "./attributes.js";

type Place = Pick<ToolContext, "agentName" | "sessionId" | "invocationId">;
type Attributes = OpenTelemetry.Attributes;

interface SpanPlan<T> {
  readonly operation: string;
  readonly subject: string | undefined;
  readonly attributes: Attributes;
  readonly kind?: OpenTelemetry.SpanKind;
  /** With `error.type` among them, the span has failed. */
  outcome?(result: T): Attributes;
  /** Everything that a user, a model or a tool wrote goes through these two. */
  input?(): Attributes;
  output?(result: T): Attributes;
}

/** Runs each kind of work inside its span, which is active meanwhile, so that the user's own spans nest in it. */
export class Spans {
  readonly #api: typeof OpenTelemetry;
  readonly #locals: Locals;

  /** @internal Left out of the published types, which must not need the optional peer. */
  constructor(api: typeof OpenTelemetry, locals: Locals = {}) {
    this.#api = api;
    this.#locals = locals;
  }

  /** The spans of a run with these locals, which no error's message then quotes. */
  hiding(locals: Locals): Spans {
    return new Spans(this.#api, locals);
  }

  run<T>(appName: string, sessionId: string, work: () => Promise<T>): Promise<T> {
    return this.#within(work, {
      operation: "invoke_workflow",
      subject: appName,
      attributes: { "gen_ai.workflow.name": appName, "gen_ai.conversation.id": sessionId },
      outcome: (result) => ({ "adk_gen.status": Object(result).status }),
    });
  }

  agent<T extends { readonly kind: string }>(
    { name, description }: Agent,
    ctx: Place,
    work: () => Promise<T>,
  ): Promise<T> {
    return this.#within(work, {
      operation: "invoke_agent",
      subject: name,
      attributes: { ...placeOf(ctx), "gen_ai.agent.description": description || undefined },
      outcome: ({ kind }) => ({ "adk_gen.status": kind }),
    });
  }

  model(
    llm: Llm,
    request: LlmRequest,
    stream: boolean,
    ctx: Place,
    work: () => Promise<LlmResponse>,
  ): Promise<LlmResponse> {
    const { provider, model } = modelIdentity(llm);
    return this.#within(work, {
      operation: "chat",
      subject: model,
      kind: this.#api.SpanKind.CLIENT,
      attributes: {
        ...placeOf(ctx),
        ...requestAttributes(request),
        "gen_ai.provider.name": provider,
        "gen_ai.request.model": model,
        "gen_ai.request.stream": stream,
      },
      outcome: (response) => responseAttributes(response, llm),
      input: () => requestContent(request),
      output: responseContent,
    });
  }

  /** A call of a tool. With no `tool`, the model made the name up, and so the name is content. */
  toolCall<T extends { readonly kind: string; readonly value?: Json }>(
    tool: object | undefined,
    { id, name, args }: FunctionCall,
    ctx: ToolContext,
    work: () => Promise<T>,
  ): Promise<T> {
    const plan = toolPlan(tool && name, args, ctx);
    return this.#within(work, {
      ...plan,
      attributes: { ...plan.attributes, "gen_ai.tool.call.id": id },
      outcome: ({ kind }) => ({ "adk_gen.status": kind === "value" ? "done" : "paused" }),
      output: ({ value }) => toolResult(value),
    });
  }

  /** Gives a span to a sandbox's code, and puts the spans of a tool's inner calls beneath the tool's own. */
  execution<T extends { readonly kind: string; readonly value?: Json }>(
    tool: Tool,
    ctx: ToolContext,
    work: (ctx: ToolContext) => Promise<T>,
  ): Promise<T> {
    const { context } = this.#api;
    // An inner call comes from a pooled worker's pipe, whose active span is that of whichever run started the worker.
    const bound = (): Promise<T> => work({ ...ctx, callTool: context.bind(context.active(), ctx.callTool) });
    if (!tool.sandbox) return bound();
    return this.#within(bound, {
      operation: `run_${tool.sandbox.language}`,
      subject: tool.name,
      attributes: placeOf(ctx),
      outcome({ kind, value }) {
        if (kind === "paused") return { "adk_gen.status": kind };
        const status = String(isRecord(value) && value.status);
        return { "adk_gen.status": status, "error.type": status === "success" ? undefined : status };
      },
    });
  }

  async #within<T>(work: () => Promise<T>, plan: SpanPlan<T>): Promise<T> {
    const { context, trace, SpanKind, SpanStatusCode } = this.#api;
    const { operation, subject, kind = SpanKind.INTERNAL } = plan;
    const parent = context.active();
    const attributes = { "gen_ai.operation.name": operation, ...plan.attributes };
    const name = subject === undefined ? operation : `${operation} ${subject}`;
    const span = trace.getTracer("adk-gen").startSpan(name, { kind, attributes }, parent);
    const withContent = span.isRecording() && capturesContent();
    try {
      if (withContent && plan.input) span.setAttributes(plan.input());
      const result = await context.with(trace.setSpan(parent, span), work);
      const outcome = plan.outcome?.(result) ?? {};
      span.setAttributes(outcome);
      if (outcome["error.type"]) span.setStatus({ code: SpanStatusCode.ERROR });
      if (withContent && plan.output) span.setAttributes(plan.output(result));
      return result;
    } catch (error) {
      span.setAttribute("error.type", errorType(error));
      // An error's message often quotes what caused it.
      const message = withContent && redact(messageOf(error), secretsIn(this.#locals));
      span.setStatus({ code: SpanStatusCode.ERROR, ...(message && { message }) });
      throw error;
    } finally {
      span.end();
    }
  }
}

function placeOf(ctx: Place): Attributes {
  return {
    "gen_ai.agent.name": ctx.agentName,
    "gen_ai.conversation.id": ctx.sessionId,
    "adk_gen.invocation.id": ctx.invocationId,
  };
}

function toolPlan(name: string | undefined, args: JsonObject, ctx: ToolContext): SpanPlan<unknown> {
  return {
    operation: "execute_tool",
    subject: name,
    attributes: { ...placeOf(ctx), "gen_ai.tool.name": name, "gen_ai.tool.type": "function" },
    input: () => ({ "gen_ai.tool.call.arguments": jsonOf(args) }),
  };
}

function toolResult(value: Json | undefined): Attributes {
  return { "gen_ai.tool.call.result": jsonOf(value) };
}

/** A model's arguments are not checked yet, and recording them must not be what fails the call. */
function jsonOf(value: unknown): string | undefined {
  try {
    return JSON.stringify(value);
  } catch {
    return undefined;
  }
}

function errorType(error: unknown): string {
  if (error instanceof AdkError) return `AdkError.${error.kind}`;
  return error instanceof Error ? error.constructor.name : "_OTHER";
}

function capturesContent(): boolean {
  return /^(true|span_only|span_and_event)$/i.test(
    process.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? "",
  );
}
