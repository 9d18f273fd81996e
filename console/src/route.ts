// All that a link should keep is in the address, after the #.
import { useEffect, useState } from "preact/hooks";

export interface Route {
  page: string;
  parameters: URLSearchParams;
}

function current(): Route {
  const [page = "", ...rest] = location.hash.replace(/^#\/?/, "").split("?");
  return { page, parameters: new URLSearchParams(rest.join("?")) };
}

export function linkTo(page: string, parameters: Record<string, string> = {}): string {
  const given = new URLSearchParams(
    Object.entries(parameters).filter(([, value]) => value !== ""),
  ).toString();
  return `#/${page}${given === "" ? "" : "?"}${given}`;
}

export function linkToQuery(name: string): string {
  return linkTo("query", { name });
}

export function linkToNode(node: string): string {
  return linkTo("nodes", { node });
}

/** Leaves no step in the browser's history. */
export function setParameter(name: string, value: string): void {
  const { page, parameters } = current();
  history.replaceState(
    null,
    "",
    linkTo(page, { ...Object.fromEntries(parameters), [name]: value }),
  );
  dispatchEvent(new Event("hashchange"));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = (): void => setRoute(current());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
