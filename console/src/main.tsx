import { type JSX, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { get, hasToken, session, setToken } from "./api";
import { usePolled } from "./hooks";
import type { NodeStatus } from "./model";
import { EditorPage } from "./pages/editor_page";
import { NodesPage } from "./pages/nodes_page";
import { Overview } from "./pages/overview";
import { QueryPage } from "./pages/query_page";
import { SignIn } from "./pages/sign_in";
import { linkTo, type Route, useRoute } from "./route";
import "./style.css";
import { applyTheme, switchTheme } from "./theme";

const TITLES = new Map([
  ["new", "New query"],
  ["nodes", "Nodes"],
]);

function onKey(event: KeyboardEvent): void {
  const isTyping =
    event.target instanceof Element &&
    event.target.closest("input, select, dialog, [contenteditable=true]");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "o") location.hash = linkTo("");
  else if (event.key === "n") document.getElementById("new")?.click();
  else if (event.key === "c") document.getElementById("nodes")?.click();
  else if (event.key === "/") document.getElementById("filter")?.focus();
  else return;
  event.preventDefault();
}

function Page({ page, parameters, isReadOnly }: Route & { isReadOnly: boolean }): JSX.Element {
  if (page === "query")
    return (
      <QueryPage key={parameters.get("name")} parameters={parameters} isReadOnly={isReadOnly} />
    );
  if (page === "new" && !isReadOnly)
    return <EditorPage key={parameters.toString()} parameters={parameters} />;
  if (page === "nodes") return <NodesPage parameters={parameters} />;
  return <Overview parameters={parameters} />;
}

function App(): JSX.Element {
  const route = useRoute();
  const [isSignedOut, setSignedOut] = useState(false);
  const node = usePolled(
    () => get<NodeStatus>("node"),
    isSignedOut,
    () => 60_000,
  ).data;
  const isReadOnly = node?.read_only ?? false;
  useEffect(() => session.addEventListener("signed-out", () => setSignedOut(true)), []);
  const place =
    route.page === "query" ? route.parameters.get("name") : (TITLES.get(route.page) ?? "Overview");
  useEffect(() => {
    document.title = `${place} – Weir`;
    scrollTo(0, 0);
  }, [place]);
  const signOut = (): void => {
    setToken(null);
    setSignedOut(true);
  };
  return (
    <>
      <nav>
        <b>Weir</b>
        <a href={linkTo("")} title="Key: o" aria-current={route.page === "" ? "page" : undefined}>
          Overview
        </a>
        {node?.cluster && (
          <a
            id="nodes"
            href={linkTo("nodes")}
            title="Key: c"
            aria-current={route.page === "nodes" ? "page" : undefined}
          >
            Nodes
          </a>
        )}
        {!isReadOnly && (
          <a
            id="new"
            href={linkTo("new")}
            title="Key: n"
            aria-current={route.page === "new" ? "page" : undefined}
          >
            New query
          </a>
        )}
        <span class="grow" />
        <button onClick={switchTheme}>Light or dark</button>
        {hasToken() && !isSignedOut && <button onClick={signOut}>Sign out</button>}
      </nav>
      <main>
        {isSignedOut ? (
          <SignIn done={() => setSignedOut(false)} />
        ) : (
          <Page {...route} isReadOnly={isReadOnly} />
        )}
      </main>
    </>
  );
}

applyTheme();
addEventListener("keydown", onKey);
render(<App />, document.getElementById("app") ?? document.body);
