// Storage may be switched off or full. All that is kept here is a convenience, so the page goes on without it.

export function recall(key: string): string | undefined {
  try {
    return localStorage.getItem(`adk-gen:${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Forgets the key when there is no value. */
export function remember(key: string, value?: string): void {
  try {
    if (value === undefined) localStorage.removeItem(`adk-gen:${key}`);
    else localStorage.setItem(`adk-gen:${key}`, value);
  } catch {}
}

export function titleKey(app: string, sessionId: string): string {
  return `title:${app}/${sessionId}`;
}
