import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { onNews } from "../connection/feed.js";
import { Conversation } from "./conversation.js";

export type Open = (app: string, sessionId?: string) => void;

/** The conversation that the address names, so that reloading and going back both work. */
export function useConversation(apps: readonly string[], fallback: string): [Conversation, Open] {
  const [, redraw] = useState({});
  const running = useMemo(() => new Set<Conversation>(), []);
  const find = (app: string, id: string | undefined): Conversation => {
    for (const held of running) if (held.app === app && held.id === id) return held;
    const made: Conversation = new Conversation(app, id, () => {
      if (made.snapshot.running) running.add(made);
      else running.delete(made);
      redraw({});
    });
    return made;
  };
  const addressed = (): Conversation => {
    const query = new URLSearchParams(location.hash.slice(1));
    const app = query.get("app") ?? "";
    return apps.includes(app) ? find(app, query.get("session") ?? undefined) : find(fallback, undefined);
  };
  const [conversation, show] = useState(addressed);

  useEffect(() => {
    const follow = (): void => show(addressed());
    if (!apps.includes(conversation.app)) follow();
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, [apps.join("/"), conversation]);

  useLayoutEffect(
    () =>
      onNews((news) => {
        for (const held of new Set([conversation, ...running])) {
          const isChanged = news.kind === "changed" && news.app === held.app && news.sessionId === held.id;
          if (isChanged || news.kind === "connected") void held.refresh();
        }
      }),
    [conversation],
  );

  const address = addressOf(conversation);
  useLayoutEffect(() => history.replaceState(null, "", address), [address]);

  const open: Open = (app, id) => {
    if (app === conversation.app && id === conversation.id) return;
    const next = find(app, id);
    history.pushState(null, "", addressOf(next));
    show(next);
  };
  return [conversation, open];
}

function addressOf({ app, id, snapshot }: Conversation): string {
  return `#${new URLSearchParams(snapshot.phase === "new" ? { app } : { app, session: id })}`;
}
