import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { messageOf, Rejection } from "./api";
import type { NodeStatus, Query } from "./model";

export function Card(props: {
  title: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class="card" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.tools}
      </header>
      {props.children}
    </section>
  );
}

export function Tile(props: {
  label: string;
  value: string;
  note?: string;
  isBad?: boolean;
}): JSX.Element {
  return (
    <div class="tile">
      <span class="dim">{props.label}</span>
      <strong class={props.isBad ? "bad" : ""}>{props.value}</strong>
      <span class="dim">{props.note}</span>
    </div>
  );
}

export function Bar(props: { share: number }): JSX.Element {
  return (
    <span class="bar">
      <span style={{ width: `${Math.min(100, 100 * props.share || 0)}%` }} />
    </span>
  );
}

export function Names(props: {
  names: string[];
  most: number;
  link: (name: string) => string;
}): JSX.Element {
  const { names, most, link } = props;
  return (
    <span class="names">
      {names.slice(0, most).map((name) => (
        <a key={name} href={link(name)}>
          {name}
        </a>
      ))}
      {names.length > most && `and ${names.length - most} more`}
    </span>
  );
}

export function Trouble({ node }: { node: NodeStatus }): JSX.Element | null {
  if (node.trouble === null) return null;
  return (
    <p class="notice error">
      {node.cluster ? "What is shown may be old" : "No checkpoint can be stored"}: {node.trouble}
    </p>
  );
}

export function missesTarget(query: Query): boolean {
  return query.state === "running" && (query.p99_ms ?? 0) > (query.latency_target_ms ?? Infinity);
}

export function State({ query }: { query: Query }): JSX.Element {
  const word = query.diagnosis.trouble ? "stalled" : query.state;
  return <span class={`badge ${word}`}>{query.cut_off ? `${word}, cut off` : word}</span>;
}

/** Shows nothing unless there is an error. With `retries`, the page is trying again by itself. */
export function Failure({
  error,
  retries,
}: {
  error: unknown;
  retries?: boolean;
}): JSX.Element | null {
  if (error === undefined) return null;
  const isLost = retries && !(error instanceof Rejection);
  return (
    <pre class="notice error" role="alert">
      {isLost
        ? "The connection to the node is lost. What is shown is old; trying again…"
        : messageOf(error)}
    </pre>
  );
}

export function Loading(): JSX.Element {
  return (
    <p class="empty" role="status">
      Loading…
    </p>
  );
}

export function Confirm(props: {
  question: string;
  details: string;
  verb: string;
  done: (isSure: boolean) => void;
}): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      aria-label={props.question}
      onClose={() => props.done(dialog.current?.returnValue === "yes")}
    >
      <h2>{props.question}</h2>
      <p>{props.details}</p>
      <div class="row end">
        <button onClick={() => dialog.current?.close()}>Keep it</button>
        <button class="danger" onClick={() => dialog.current?.close("yes")}>
          {props.verb}
        </button>
      </div>
    </dialog>
  );
}
