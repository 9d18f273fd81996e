import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { get, pathOf, send } from "../api";
import { usePolled } from "../hooks";
import type { QueryInFull, Submission, Table, Verdict } from "../model";
import { linkTo, linkToQuery } from "../route";
import { Editor } from "../sql/editor";
import { Card, Failure } from "../widgets";
import { VerdictView } from "./verdict_view";

const DRAFT = "weir-draft";
const EXAMPLE = `CREATE TABLE trades (
  \`time\` TIMESTAMP(3), ticker STRING, price INT, quantity INT,
  WATERMARK FOR \`time\` AS \`time\` - INTERVAL '0.001' SECOND
) WITH ('connector' = 'trades', 'rows-per-second' = '10000', 'tickers' = '20', 'values' = 'varied');

SELECT window_end, ticker, COUNT(*) AS trades
FROM TUMBLE(TABLE trades, DESCRIPTOR(\`time\`), INTERVAL '1' SECOND)
GROUP BY window_start, window_end, ticker;
`;

function firstDraft(parameters: URLSearchParams): Submission {
  const saved = sessionStorage.getItem(DRAFT);
  if (saved && !parameters.has("sql") && !parameters.has("edit"))
    return JSON.parse(saved) as Submission;
  return {
    name: parameters.get("name") ?? "",
    sql: parameters.get("sql") ?? "",
    latency_ms: Number(parameters.get("latency")) || null,
    replace: false,
  };
}

function Catalog({ tables }: { tables: Table[] }): JSX.Element {
  return (
    <Card title="Tables and views">
      {tables.length === 0 && <p class="dim">None so far.</p>}
      <div class="scroll">
        {tables.map(({ name, statement }) => (
          <details key={name}>
            <summary>{name}</summary>
            <pre>{statement}</pre>
          </details>
        ))}
      </div>
    </Card>
  );
}

export function EditorPage({ parameters }: { parameters: URLSearchParams }): JSX.Element {
  const [draft, setDraft] = useState(() => firstDraft(parameters));
  const [fault, setFault] = useState("");
  const [doing, setDoing] = useState("");
  const [outcome, setOutcome] = useState<{ of?: Submission; verdict?: Verdict; error?: unknown }>(
    {},
  );
  const catalog = usePolled(
    () => get<Table[]>("tables"),
    "",
    () => 3000,
  );
  const change = (news: Partial<Submission>): void => setDraft((last) => ({ ...last, ...news }));
  useEffect(() => {
    // An edit that was left is no start for a new query.
    if (!parameters.has("edit"))
      sessionStorage.setItem(DRAFT, JSON.stringify({ ...draft, replace: false }));
  }, [draft]);
  useEffect(() => {
    const name = parameters.get("edit");
    if (name === null) return;
    get<QueryInFull>(pathOf(name)).then(
      ({ sql, latency_target_ms }) =>
        setDraft({ name, sql, latency_ms: latency_target_ms, replace: true }),
      (error: unknown) => setOutcome({ error }),
    );
  }, []);

  const ask = async (isDryRun: boolean): Promise<void> => {
    if (doing !== "" || draft.sql.trim() === "") return;
    setDoing(isDryRun ? "Trying it on its real input…" : "Starting it…");
    try {
      const verdict = await send<Verdict>(
        "POST",
        "queries",
        JSON.stringify({ ...draft, dry_run: isDryRun }),
      );
      setOutcome({ of: draft, verdict });
      if (!isDryRun && verdict.admitted) {
        sessionStorage.removeItem(DRAFT);
        location.hash = verdict.steps.length > 0 ? linkToQuery(draft.name) : linkTo("");
      }
    } catch (error) {
      setOutcome({ of: draft, error });
    }
    setDoing("");
  };
  // A verdict holds only for the script and the target that it was given on.
  const isCurrent =
    outcome.of?.sql === draft.sql &&
    outcome.of.latency_ms === draft.latency_ms &&
    outcome.of.replace === draft.replace;
  const verdict = isCurrent ? outcome.verdict : undefined;
  const lacksName = draft.name === "" && (verdict?.steps.length ?? 0) > 0;
  const advice = !verdict
    ? "Check it first (Ctrl+Enter)"
    : verdict.admitted && lacksName
      ? "Give it a name"
      : "";
  const tables = catalog.data ?? [];
  const tools = (
    <>
      <span class="grow" />
      {draft.sql === "" ? (
        <button onClick={() => change({ sql: EXAMPLE, name: draft.name || "counts" })}>
          Start from an example
        </button>
      ) : (
        <a
          href={linkTo("new", {
            name: draft.name,
            latency: String(draft.latency_ms ?? ""),
            sql: draft.sql,
          })}
        >
          Link to this draft
        </a>
      )}
    </>
  );
  return (
    <>
      <Failure error={catalog.error} retries />
      <div class="with-side">
        <Card title={draft.replace ? "Edit a query" : "New query"} tools={tools}>
          <Editor
            text={draft.sql}
            tables={tables.map(({ name }) => name)}
            edited={(sql) => change({ sql })}
            compiled={setFault}
            run={() => void ask(true)}
          />
          <p class="fault bad" role="status">
            {fault || (draft.sql.includes("***") && "A secret is shown as ***. Write it again.")}
          </p>
          <div class="row">
            <label class="row">
              Name{" "}
              <input
                value={draft.name}
                size={16}
                onInput={(event) => change({ name: event.currentTarget.value.trim() })}
              />
            </label>
            <label class="row">
              p99 target in ms
              <input
                type="number"
                min={1}
                placeholder="none"
                value={draft.latency_ms ?? ""}
                onInput={(event) =>
                  change({ latency_ms: Number(event.currentTarget.value) || null })
                }
              />
            </label>
            <label class="row" title="Take over from the query of that name, with its state">
              <input
                type="checkbox"
                checked={draft.replace}
                onChange={(event) => change({ replace: event.currentTarget.checked })}
              />{" "}
              Replace
            </label>
            <span class="dim grow number">{doing || advice}</span>
            <button
              class={verdict?.admitted ? "" : "primary"}
              disabled={doing !== "" || draft.sql.trim() === ""}
              onClick={() => void ask(true)}
            >
              Check
            </button>
            <button
              class={verdict?.admitted ? "primary" : ""}
              disabled={doing !== "" || !verdict?.admitted || lacksName}
              onClick={() => void ask(false)}
            >
              Submit
            </button>
          </div>
        </Card>
        <Catalog tables={tables} />
      </div>
      <Failure
        error={
          (isCurrent && outcome.of?.name === draft.name) || !outcome.of ? outcome.error : undefined
        }
      />
      {verdict && <VerdictView verdict={verdict} />}
    </>
  );
}
