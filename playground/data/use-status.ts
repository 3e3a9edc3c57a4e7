import { useEffect, useState } from "preact/hooks";
import type { DevStatus } from "../../cli/dev/api.js";

const RETRY_MS = 1000;

/** The latest build, which is kept while the server is away. */
export function useStatus(): { status: DevStatus | undefined; offline: boolean } {
  const [status, setStatus] = useState<DevStatus>();
  const [offline, setOffline] = useState(false);
  useEffect(() => {
    let source: EventSource;
    let retry: number | undefined;
    const connect = (): void => {
      source = new EventSource("/dev/status");
      source.onmessage = ({ data }) => {
        setStatus(JSON.parse(data));
        setOffline(false);
      };
      // A browser gives up for good after some failures, so the page does its own retrying.
      source.onerror = () => {
        source.close();
        setOffline(true);
        retry = window.setTimeout(connect, RETRY_MS);
      };
    };
    connect();
    return () => {
      source.close();
      clearTimeout(retry);
    };
  }, []);
  return { status, offline };
}
