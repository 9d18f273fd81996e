const TOKEN = "weir-token";

/** The node has answered, and said no. The message is as the command line would print it. */
export class Rejection extends Error {
  constructor(
    readonly status: number,
    text: string,
  ) {
    super(text);
  }
}

/** Sends "signed-out" when the node wants a token that it has not been given. */
export const session = new EventTarget();

export function hasToken(): boolean {
  return sessionStorage.getItem(TOKEN) !== null;
}

export function setToken(token: string | null): void {
  if (token === null) sessionStorage.removeItem(TOKEN);
  else sessionStorage.setItem(TOKEN, token);
}

export function pathOf(query: string): string {
  return `queries/${encodeURIComponent(query)}`;
}

export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN);
  const headers: HeadersInit = token === null ? {} : { Authorization: `Bearer ${token}` };
  const response = await fetch(`api/v1/${path}`, { ...init, headers });
  if (response.ok || response.status === 422) return response;
  if (response.status === 401) session.dispatchEvent(new Event("signed-out"));
  // A proxy's error page is no JSON, and counts as a lost connection.
  const body = (await response.json()) as { text: string };
  throw new Rejection(response.status, body.text.trimEnd());
}

export async function get<T>(path: string): Promise<T> {
  return (await request(path, { signal: AbortSignal.timeout(8000) })).json() as Promise<T>;
}

export async function send<T>(method: string, path: string, body = ""): Promise<T> {
  return (await request(path, { method, body })).json() as Promise<T>;
}

export function messageOf(error: unknown): string {
  return error instanceof Rejection ? error.message : "The node does not answer.";
}

export interface ServerEvent {
  type: string;
  data: string;
}

/** Reads server-sent events, a piece at a time. EventSource could not send the token. */
export async function listen(
  path: string,
  signal: AbortSignal,
  hear: (events: ServerEvent[]) => void,
): Promise<void> {
  const body = (await request(path, { signal })).body;
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
    const blocks = (rest + piece.value).split("\n\n");
    rest = blocks.pop() ?? "";
    const field = (block: string, name: string): string =>
      block
        .split("\n")
        .find((line) => line.startsWith(`${name}: `))
        ?.slice(name.length + 2) ?? "";
    const events = blocks.map((block) => ({
      type: field(block, "event"),
      data: field(block, "data"),
    }));
    hear(events.filter((event) => event.data !== ""));
  }
}
