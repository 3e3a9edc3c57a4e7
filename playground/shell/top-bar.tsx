import { Keyboard, Moon, ScrollText, Sun, Terminal } from "lucide";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { DevStatus } from "../../cli/dev/api.js";
import { recall, remember } from "../conversation/remembered.js";
import { Icon, IconButton } from "../widgets/controls.js";
import { Dialog } from "../widgets/dialog.js";
import { errorCount } from "./problems.js";

const KEYS = [
  ["Enter", "Send the message"],
  ["Shift + Enter", "Start a new line"],
  ["Esc", "Stop the turn, from the message box"],
  ["/", "Go to the message box"],
  ["Alt + N", "Start a new session"],
  ["Alt + A", "Go to the call that needs approval"],
  ["↑ ↓", "Move among the sessions"],
  ["← →", "Move among the inspector's tabs"],
];

export function TopBar({ status, offline }: { status: DevStatus | undefined; offline: boolean }): VNode {
  const [theme, setTheme] = useState(recall("theme"));
  const [helping, setHelping] = useState(false);
  useLayoutEffect(() => {
    if (!theme) return;
    document.documentElement.dataset.theme = theme;
    remember("theme", theme);
  }, [theme]);
  const isDark = (): boolean => (theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
  const [label, tone] = buildState(status, offline);
  return (
    <header class="top bar">
      <span class="logo">
        <Icon of={Terminal} />
      </span>
      <p class="brand">
        <strong>adk-gen</strong> <span>playground</span>
      </p>
      {status?.model && (
        <span class="chip" title="Every agent uses this model, in place of its own.">
          {status.model}
        </span>
      )}
      {status?.script && (
        <span class="chip" title={`Replies come from ${status.script}. Tools and code really run.`}>
          <Icon of={ScrollText} /> Scripted model
        </span>
      )}
      <span class={`build ${tone}`} role="status">
        {label}
      </span>
      <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={() => setHelping(true)} />
      <IconButton
        icon={isDark() ? Sun : Moon}
        label="Switch theme"
        onClick={() => setTheme(isDark() ? "light" : "dark")}
      />
      {helping && (
        <Dialog title="Keyboard shortcuts" action="Close" onClose={() => setHelping(false)}>
          <dl class="keys">
            {KEYS.map(([keys, effect]) => (
              <div key={keys}>
                <dt>{effect}</dt>
                <dd>
                  <kbd>{keys}</kbd>
                </dd>
              </div>
            ))}
          </dl>
        </Dialog>
      )}
    </header>
  );
}

function buildState(status: DevStatus | undefined, offline: boolean): [label: string, tone: string] {
  if (offline) return ["Reconnecting…", "warn"];
  if (!status) return ["Connecting…", "plain"];
  return errorCount(status) > 0 ? ["Build failed", "bad"] : [`Build ${status.revision}`, "good"];
}
