// Storage may be switched off or full. The page then goes on without it, and forgets these things at a reload.

const LARGE = "large";
let database: Promise<IDBDatabase> | undefined;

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

/** As `recall`, for a value that may hold files. */
export function recallLarge<Value>(key: string): Promise<Value | undefined> {
  return withLargeValues((values) => values.get(key));
}

export async function rememberLarge(key: string, value?: object): Promise<void> {
  await withLargeValues<unknown>((values) => (value === undefined ? values.delete(key) : values.put(value, key)));
}

/** With no id, the key is that of the app's new session. */
export function keyOf(kind: "draft" | "edit" | "decisions", app: string, sessionId = ""): string {
  return `${kind}:${app}/${sessionId}`;
}

async function withLargeValues<Result>(work: (values: IDBObjectStore) => IDBRequest): Promise<Result | undefined> {
  try {
    database ??= openDatabase();
    return await resultOf(work((await database).transaction(LARGE, "readwrite").objectStore(LARGE)));
  } catch {
    return undefined;
  }
}

function openDatabase(): Promise<IDBDatabase> {
  const opening = indexedDB.open("adk-gen");
  opening.onupgradeneeded = () => opening.result.createObjectStore(LARGE);
  return resultOf(opening);
}

function resultOf<Result>(request: IDBRequest<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    request.addEventListener("success", () => resolve(request.result));
    request.addEventListener("error", reject);
  });
}
