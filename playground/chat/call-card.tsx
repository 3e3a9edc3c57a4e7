import { Ban, CircleCheck, CircleDashed, CirclePause, CircleX, type IconNode, LoaderCircle } from "lucide";
import type { VNode } from "preact";
import type { JsonObject } from "../../runtime/core/json.js";
import type { PythonResult, SavedFile } from "../../runtime/sandbox/result.js";
import { type Call, savedFilesOf } from "../data/timeline.js";
import { Code, JsonCode } from "../widgets/code.js";
import { Disclosure, Icon } from "../widgets/controls.js";
import { brief, duration } from "../widgets/format.js";
import { ArtifactFile } from "../widgets/media.js";

type Outcome = readonly [label: string, tone: "good" | "bad" | "warn" | "plain", icon: IconNode];

export function CallCard({ call, isPython, running }: { call: Call; isPython: boolean; running: boolean }): VNode {
  const { code, ...options } = call.args;
  const source = isPython && typeof code === "string" ? code : undefined;
  const result = isPython ? pythonResultOf(call.response) : undefined;
  const [label, tone, icon] = outcomeOf(call, result, running);
  const seconds = result ? result.durationMs / 1000 : call.seconds;
  const summary = (
    <>
      <strong>{call.name}</strong>
      <span class="gist">{source?.trim().split("\n", 1)[0] ?? gistOf(call.args)}</span>
      {seconds !== undefined && call.approval !== "denied" && <span class="meta">{duration(seconds)}</span>}
      <span class={`outcome ${tone}`}>
        <Icon of={icon} spin={icon === LoaderCircle} /> {label}
      </span>
    </>
  );
  return (
    <Disclosure class={`card ${tone}`} summary={summary} open={isPython || tone === "bad"}>
      {source === undefined ? (
        <JsonCode label="Arguments" value={call.args} />
      ) : (
        <Code text={source} language="python" />
      )}
      {source !== undefined && Object.keys(options).length > 0 && <JsonCode label="Other arguments" value={options} />}
      {result ? <PythonOutput result={result} /> : call.response && <ToolOutput response={call.response} />}
      {result && <SavedFiles files={savedFilesOf(call.response)} />}
    </Disclosure>
  );
}

function gistOf(args: JsonObject): string {
  return Object.entries(args)
    .map(([name, value]) => `${name}: ${brief(value)}`)
    .join(", ");
}

/** A hook or a denial can put something else in the envelope's place. */
function pythonResultOf(response: JsonObject | undefined): PythonResult | undefined {
  const fits =
    typeof response?.durationMs === "number" &&
    [response.status, response.stdout, response.stderr].every((field) => typeof field === "string");
  return fits ? (response as unknown as PythonResult) : undefined;
}

function outcomeOf({ approval, response }: Call, result: PythonResult | undefined, running: boolean): Outcome {
  if (approval === "waiting") return ["Needs approval", "warn", CirclePause];
  if (approval === "denied") return ["Denied", "plain", Ban];
  if (!response) return running ? ["Running", "plain", LoaderCircle] : ["No result", "plain", CircleDashed];
  if (result?.status === "timeout") return ["Timed out", "bad", CircleX];
  if (result?.status === "rejected") return ["Rejected", "bad", CircleX];
  if (result?.status === "failed" || typeof response.error === "string") return ["Failed", "bad", CircleX];
  return [approval ? "Approved" : "Done", "good", CircleCheck];
}

function PythonOutput({ result }: { result: PythonResult }): VNode {
  const { status, stdout, stderr, output = null, stdoutTruncated, stderrTruncated } = result;
  const labelled = (name: string, cut: boolean): string => (cut ? `${name} (cut at the sandbox's limit)` : name);
  const failure = stderr.includes("Traceback") ? "Traceback" : "Error";
  const bad = status !== "success";
  return (
    <>
      {stdout && <Code label={labelled("Printed", stdoutTruncated)} text={stdout} />}
      {stderr && <Code label={labelled(bad ? failure : "Standard error", stderrTruncated)} text={stderr} bad={bad} />}
      {output !== null && <JsonCode label="Value" value={output} />}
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

function ToolOutput({ response }: { response: JsonObject }): VNode {
  const { error, ...rest } = response;
  if (typeof error === "string" && Object.keys(rest).length === 0) return <Code label="Error" text={error} bad />;
  return <JsonCode label="Result" value={response} />;
}
