import { FileCode, Unplug } from "lucide";
import type { VNode } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { messageOf } from "../../runtime/core/error.js";
import { useStatus } from "../connection/use-status.js";
import { Empty, Failure, Icon, Loading } from "../widgets/controls.js";
import { errorCount, Problems } from "./problems.js";
import { TopBar } from "./top-bar.js";
import { Workspace } from "./workspace.js";

export function Playground(): VNode {
  const { status, offline } = useStatus();
  const [crash, recover] = useErrorBoundary();
  const firstApp = status?.apps[0];
  return (
    <>
      <TopBar status={status} offline={offline} />
      {offline && (
        <div class="notice warn banner" role="alert">
          <Icon of={Unplug} />
          <p>
            The server is not answering. Start <code>adk-gen dev</code> again, and this page reconnects.
          </p>
        </div>
      )}
      {status && <Problems status={status} />}
      {!status && !offline && <Loading>Connecting…</Loading>}
      {status && !firstApp && (
        <Empty icon={FileCode} title="No app to run yet">
          <p>
            {errorCount(status) > 0 ? "Fix the errors above and save." : "Add a spec, such as spec/helper.agent.yaml."}{" "}
            This page updates by itself.
          </p>
        </Empty>
      )}
      {crash && <Failure message={`The page could not be drawn: ${messageOf(crash)}`} retry={recover} />}
      {status && firstApp && !crash && <Workspace apps={status.apps} firstApp={firstApp} offline={offline} />}
    </>
  );
}
