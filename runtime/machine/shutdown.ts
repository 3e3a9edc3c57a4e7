/** How long work under way gets to end: within the 30 s that container platforms commonly allow after SIGTERM. */
export const SHUTDOWN_GRACE_MS = 25_000;
