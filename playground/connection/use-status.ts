import { useEffect, useState } from "preact/hooks";
import type { DevStatus } from "../../cli/dev/api.js";
import { joinFeed, onNews } from "./feed.js";

/** The latest build, which is kept while the server is away. */
export function useStatus(): { status: DevStatus | undefined; offline: boolean } {
  const [status, setStatus] = useState<DevStatus>();
  const [offline, setOffline] = useState(false);
  useEffect(() => {
    joinFeed();
    return onNews((news) => {
      if (news.kind === "status") setStatus(news.status);
      if (news.kind === "status" || news.kind === "offline") setOffline(news.kind === "offline");
    });
  }, []);
  return { status, offline };
}
