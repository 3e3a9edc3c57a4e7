import {
  Ban,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleQuestionMark,
  CircleStop,
  CircleX,
  type IconNode,
  LoaderCircle,
} from "lucide";
import type { ComponentChildren, VNode } from "preact";
import type { JsonObject } from "../../runtime/core/json.js";
import type { Language } from "../../runtime/core/tool.js";
import { codeResultOf, savedFilesOf } from "../../runtime/sandbox/results/code-result.js";
import type { SandboxResult, SavedFile } from "../../runtime/sandbox/results/result.js";
import { type Call, hasFailed, innerCallAt, wasLost, wasStopped } from "../timeline/calls.js";
import { Code, JsonCode } from "../widgets/code.js";
import { Disclosure, Icon } from "../widgets/controls.js";
import { brief, duration } from "../widgets/format.js";
import { ArtifactFile } from "../widgets/media.js";
import { Approval } from "./approvals.js";

type Outcome = readonly [label: string, tone: "good" | "bad" | "warn" | "plain", icon: IconNode];

interface CallCardProps {
  readonly call: Call;
  /** Set for a call of a sandbox. */
  readonly language: Language | undefined;
  readonly running: boolean;
  /** What happened between its arguments and its result. */
  readonly children: ComponentChildren;
}

export function CallCard({ call, language, running, children }: CallCardProps): VNode {
  const { code, ...options } = call.args;
  const source = language && typeof code === "string" ? code : undefined;
  const result = language && codeResultOf(call.response);
  const [outcome, tone, icon] = outcomeOf(call, result, running);
  const label = call.approval === "approved" ? approvedAnd(outcome) : outcome;
  const seconds = result ? result.durationMs / 1000 : call.seconds;
  const gist = source?.trim().split("\n", 1)[0] ?? gistOf(call.args);
  const summary = (
    <>
      <strong>{call.name}</strong>
      <span class="gist">{call.isInner && call.response ? `${gist} → ${resultGistOf(call.response)}` : gist}</span>
      {seconds !== undefined && call.approval !== "denied" && <span class="meta">{duration(seconds)}</span>}
      <span class={`outcome ${tone}`}>
        <Icon of={icon} spin={icon === LoaderCircle} /> {label}
      </span>
    </>
  );
  const asksHere = call.approval === "waiting" && innerCallAt(call) !== undefined;
  const holdsApproval = call.holdsWaiting === true && call.inner.length + call.entries.length > 0;
  const open = language !== undefined || asksHere || holdsApproval || (tone === "bad" && !call.isInner);
  return (
    // A new key opens the card for an approval, even if the user had closed it.
    <Disclosure key={asksHere || holdsApproval} class={`card ${tone}`} summary={summary} open={open}>
      {asksHere && <Approval call={call} />}
      {!asksHere && source === undefined && <JsonCode label="Arguments" value={call.args} />}
      {source !== undefined && <Code text={source} language={language} />}
      {source !== undefined && Object.keys(options).length > 0 && <JsonCode label="Other arguments" value={options} />}
      {children}
      {result ? <CodeOutput result={result} /> : call.response && <ToolOutput call={call} />}
      {result && <SavedFiles files={savedFilesOf(call.response)} />}
    </Disclosure>
  );
}

/** A result that is no object is stored as the one field `result`, and a failure as `error`. */
function resultGistOf(response: JsonObject): string {
  const { result = response.error } = response;
  return brief(result !== undefined && Object.keys(response).length === 1 ? result : response);
}

function gistOf(args: JsonObject): string {
  return Object.entries(args)
    .map(([name, value]) => `${name}: ${brief(value)}`)
    .join(", ");
}

function outcomeOf(call: Call, result: SandboxResult | undefined, running: boolean): Outcome {
  const { approval, holdsWaiting, response } = call;
  if (approval === "waiting" || holdsWaiting) return ["Needs approval", "warn", CirclePause];
  if (approval === "denied") return ["Denied", "plain", Ban];
  if (!response) return running ? ["Running", "plain", LoaderCircle] : ["No result", "plain", CircleDashed];
  if (wasStopped(call)) return ["Stopped", "plain", CircleStop];
  if (wasLost(call)) return ["Outcome unknown", "plain", CircleQuestionMark];
  if (result?.status === "timeout") return ["Timed out", "bad", CircleX];
  if (result?.status === "rejected") return ["Rejected", "bad", CircleX];
  if (hasFailed(call, result)) return ["Failed", "bad", CircleX];
  return ["Done", "good", CircleCheck];
}

function approvedAnd(outcome: string): string {
  return outcome === "Done" ? "Approved" : `Approved, ${outcome.toLowerCase()}`;
}

function CodeOutput({ result }: { result: SandboxResult }): VNode {
  const { status, stdout, stderr, output = null, outputText, stdoutTruncated, stderrTruncated } = result;
  const labelled = (name: string, cut: boolean): string => (cut ? `${name} (cut at the sandbox's limit)` : name);
  const isTraceback = stderr.includes("Traceback");
  const failure = isTraceback ? "Traceback" : "Error";
  const bad = status !== "success";
  return (
    <>
      {stdout && <Code label={labelled("Printed", stdoutTruncated)} text={stdout} />}
      {stderr && (
        <Code
          label={labelled(bad ? failure : "Standard error", stderrTruncated)}
          text={stderr}
          bad={bad}
          fromEnd={isTraceback}
        />
      )}
      {outputText && <Code label="Value" text={outputText} language="json" />}
      {!outputText && output !== null && <JsonCode label="Value" value={output} />}
    </>
  );
}

function SavedFiles({ files }: { files: readonly SavedFile[] }): VNode | null {
  if (files.length === 0) return null;
  return (
    <figure class="saved">
      <figcaption>Saved</figcaption>
      {files.map((file) => (
        <ArtifactFile key={file.name} file={file} />
      ))}
    </figure>
  );
}

function ToolOutput({ call }: { call: Call }): VNode {
  const { response = {} } = call;
  const { error, ...rest } = response;
  if (wasStopped(call) || wasLost(call)) return <Code label="The model is told" text={String(error)} />;
  if (typeof error === "string" && Object.keys(rest).length === 0) return <Code label="Error" text={error} bad />;
  return <JsonCode label="Result" value={response} />;
}
