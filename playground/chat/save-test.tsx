import { FlaskConical } from "lucide";
import type { VNode } from "preact";
import type { DevApp, SavedTest } from "../../cli/dev/api.js";
import { request, USER_ID } from "../connection/requests.js";
import { Icon } from "../widgets/controls.js";
import { Dialog } from "../widgets/dialog.js";

interface SaveTestProps {
  readonly app: DevApp;
  readonly sessionId: string;
  readonly onSaved: (saved: SavedTest) => void;
  readonly onClose: () => void;
}

export function SaveTestDialog({ app, sessionId, onSaved, onClose }: SaveTestProps): VNode {
  const save = async (form: FormData): Promise<void> => {
    const body = { appName: app.name, userId: USER_ID, sessionId, name: form.get("name") };
    onSaved(await request<SavedTest>("POST", "/dev/tests", body));
  };
  return (
    <Dialog title="Save as a test" action="Save test" onSubmit={save} onClose={onClose}>
      <p>
        Adds this conversation to the tests in <code>{app.file}</code>, with the model's replies as its script. Any
        attachments are copied beside the spec. The test is run first, so its tools really run again.
      </p>
      <label>
        Test name
        <input name="name" required autocomplete="off" placeholder="What the agent should do" />
      </label>
    </Dialog>
  );
}

export function SavedTestNotice({ saved: { file, attachments } }: { saved: SavedTest }): VNode {
  return (
    <div class="notice good" role="status">
      <Icon of={FlaskConical} />
      <p>
        Saved in <code>{file}</code>. Run it with <code>adk-gen test</code>.
        {attachments && (
          <>
            {" "}
            Its attachments were copied to <code>{attachments.join(", ")}</code>.
          </>
        )}
      </p>
    </div>
  );
}
