import { useMemo } from "preact/hooks";
import type { SessionView } from "../conversation/session-view.js";
import { costText, spendOfSession } from "../timeline/spend.js";
import { counted } from "../widgets/format.js";

export function SessionSpend({ view }: { view: SessionView }): string {
  const spend = useMemo(() => spendOfSession(view), [view.events]);
  if (spend.totalTokens === 0) return "";
  const cost = costText(spend);
  return ` · ${counted(spend.totalTokens, "token")}${cost ? ` · cost ${cost}` : ""}`;
}
