import { Check, Copy } from "lucide";
import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import stripAnsi from "strip-ansi";
import { type ParseOptions, parse } from "sugar-high/core";
import * as json from "sugar-high/lang/json";
import * as python from "sugar-high/lang/python";
import * as typescript from "sugar-high/lang/typescript";
import type { Json } from "../../runtime/core/json.js";
import { IconButton } from "./controls.js";
import { counted } from "./format.js";

const LANGUAGES = new Map<string | undefined, ParseOptions>([
  ["javascript", typescript],
  ["js", typescript],
  ["json", json],
  ["py", python],
  ["python", python],
  ["ts", typescript],
  ["typescript", typescript],
]);
const COLOURED = new Set(["keyword", "string", "class", "property", "comment"]);

/** Longer text is cut until the user asks for it, and is then shown without colour. */
const PREVIEW_LENGTH = 10_000;

interface CodeProps {
  readonly text: string;
  readonly language?: string | undefined;
  readonly label?: string | undefined;
  readonly bad?: boolean;
  /** Set if its end matters most, which is then the part that is kept and in view. */
  readonly fromEnd?: boolean;
}

export function Code({ text: given, language, label, bad, fromEnd }: CodeProps): VNode {
  const text = useMemo(() => (language ? given : stripAnsi(given)), [given, language]);
  const [whole, setWhole] = useState(false);
  const [copied, setCopied] = useState(false);
  const preview = fromEnd ? text.slice(-PREVIEW_LENGTH) : text.slice(0, PREVIEW_LENGTH);
  const shown = (whole ? text : preview).trimEnd();
  const mayScroll = shown.length > 300 || shown.split("\n").length > 8;
  const content = useMemo(() => coloured(shown, whole ? undefined : language), [shown, language]);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return (
    <figure class={bad ? "code bad" : "code"} dir="ltr">
      {label && <figcaption>{label}</figcaption>}
      <IconButton icon={copied ? Check : Copy} label={copied ? "Copied" : "Copy"} onClick={copy} />
      <pre class={fromEnd ? "from-end" : undefined} tabIndex={mayScroll ? 0 : undefined}>
        <span class={language ? undefined : "plain-text"}>{content}</span>
      </pre>
      {!whole && text.length > PREVIEW_LENGTH && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          Show all {counted(text.length, "character")}
        </button>
      )}
    </figure>
  );
}

export function JsonCode({ value, label }: { value: Json; label?: string }): VNode {
  const text = useMemo(() => {
    const spread = JSON.stringify(value, null, 2);
    const line = spread.length < 200 ? spread.replace(/\n */g, " ") : spread;
    return line.length <= 80 ? line : spread;
  }, [value]);
  return <Code text={text} language="json" label={label} />;
}

function coloured(text: string, language: string | undefined): ComponentChildren {
  const options = LANGUAGES.get(language);
  if (!options) return text;
  return parse(text, options).lines.map(({ tokens }, index) => [
    index > 0 && "\n",
    tokens.map(({ type, value }) => (COLOURED.has(type) ? <span class={`token-${type}`}>{value}</span> : value)),
  ]);
}
