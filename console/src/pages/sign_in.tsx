import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { get, messageOf, Rejection, setToken } from "../api";

export function SignIn({ done }: { done: () => void }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState("");
  useEffect(() => input.current?.focus(), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    setToken(input.current?.value.trim() ?? "");
    get("node").then(done, (error: unknown) => {
      setToken(null);
      setProblem(
        error instanceof Rejection && error.status === 401
          ? "That is not this node's token."
          : messageOf(error),
      );
    });
  };
  return (
    <form class="card narrow" onSubmit={submit}>
      <h1>Sign in</h1>
      <p class="dim">This node needs its token, which is kept until this tab is closed.</p>
      <input
        ref={input}
        type="password"
        pattern="[ -ÿ]*"
        aria-label="Token"
        placeholder="Token"
        autocomplete="current-password"
        required
      />
      {problem && (
        <p class="bad" role="alert">
          {problem}
        </p>
      )}
      <button class="primary">Sign in</button>
    </form>
  );
}
