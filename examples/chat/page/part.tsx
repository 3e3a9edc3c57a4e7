import { type ChatAddToolApproveResponseFunction, getToolName, isToolUIPart, type UIMessage } from "ai";
import type { ReactNode } from "react";

interface PartProps {
  readonly part: UIMessage["parts"][number];
  /** Only the last message has it, since a new message denies the calls that wait. */
  readonly answer: ChatAddToolApproveResponseFunction | undefined;
}

export function Part({ part, answer }: PartProps): ReactNode {
  if (part.type === "text") return <p>{part.text}</p>;
  if (part.type === "file") {
    const { url, mediaType } = part;
    const filename = part.filename ?? String(part.providerMetadata?.adkGen?.filename ?? "file");
    return (
      <p>
        <a href={url} download={filename}>
          {mediaType.startsWith("image/") ? <img src={url} alt={filename} /> : filename}
        </a>
      </p>
    );
  }
  if (!isToolUIPart(part)) return null;
  const isAsked = part.state === "approval-requested" && answer !== undefined;
  const state = part.state === "approval-requested" && !isAsked ? "output-denied" : part.state;
  return (
    <details open={isAsked}>
      <summary>
        {getToolName(part)}: {state}
      </summary>
      <pre>{JSON.stringify(part.input, null, 2)}</pre>
      {isAsked &&
        [true, false].map((approved) => (
          <button key={String(approved)} type="button" onClick={() => answer({ id: part.approval.id, approved })}>
            {approved ? "Approve" : "Deny"}
          </button>
        ))}
    </details>
  );
}
