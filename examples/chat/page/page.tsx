import type { UIMessage } from "ai";
import type { ReactNode } from "react";
import { createRoot } from "react-dom/client";
import { API, Chat } from "./chat.js";

function SignIn(): ReactNode {
  return (
    <form method="post" action="/sign-in">
      <input name="name" aria-label="Name" placeholder="Name" required />
      <input name="password" aria-label="Password" placeholder="Password" type="password" required />
      <button type="submit">Sign in</button>
      {location.search === "?refused" && <p role="alert">That name or password is wrong.</p>}
    </form>
  );
}

/** Each user has one chat. Its history comes from the server, so a reload loses nothing. */
async function page(): Promise<ReactNode> {
  const history = await fetch(`${API}/main`);
  if (history.status === 401) return <SignIn />;
  if (!history.ok) return <p role="alert">{await history.text()}</p>;
  return <Chat id="main" history={(await history.json()) as UIMessage[]} />;
}

void page().then((content) => createRoot(document.querySelector("main") as Element).render(content));
