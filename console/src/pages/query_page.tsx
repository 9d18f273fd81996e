import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { get, pathOf, Rejection, send } from "../api";
import { Chart, type Line } from "../chart";
import * as format from "../format";
import { coresOf } from "../graph/boxes";
import { GraphView } from "../graph/graph_view";
import { OperatorPanel } from "../graph/operator_panel";
import { usePolled } from "../hooks";
import type { QueryInFull, Verdict } from "../model";
import { LiveResults } from "../results/live_results";
import { linkTo, setParameter } from "../route";
import { SqlView } from "../sql/sql_view";
import { Card, Confirm, Failure, Loading, missesTarget, State, Tile } from "../widgets";
import { Checkpoints, Losses, Placement, Watermarks } from "./query_details";

function Actions({
  query,
  failed,
}: {
  query: QueryInFull;
  failed: (error: unknown) => void;
}): JSX.Element {
  const [isAsking, setAsking] = useState(false);
  const [isBusy, setBusy] = useState(false);
  const act = async (method: string, action: string): Promise<void> => {
    setBusy(true);
    try {
      const { refusal } = await send<Partial<Verdict>>(method, pathOf(query.name) + action);
      failed(
        refusal &&
          new Rejection(422, `Refused: ${refusal.reason}\n${format.capitalized(refusal.remedy)}`),
      );
      if (method === "DELETE") location.hash = linkTo("");
    } catch (error) {
      failed(error);
    }
    setBusy(false);
  };
  const isRunning = query.state === "running" || query.state === "recovering";
  return (
    <>
      <a class="button" href={linkTo("new", { edit: query.name })}>
        Edit
      </a>
      {query.state !== "finished" && (
        <button disabled={isBusy} onClick={() => void act("POST", isRunning ? "/stop" : "/resume")}>
          {isRunning ? "Stop" : "Resume"}
        </button>
      )}
      <button class="danger" disabled={isBusy} onClick={() => setAsking(true)}>
        Cancel…
      </button>
      {isAsking && (
        <Confirm
          question={`Cancel ${query.name}?`}
          details={`Its state is dropped for good.${isRunning ? " To keep that, stop it instead." : ""}`}
          verb="Cancel the query"
          done={(isSure) => {
            setAsking(false);
            if (isSure) void act("DELETE", "");
          }}
        />
      )}
    </>
  );
}

function Finding({ query }: { query: QueryInFull }): JSX.Element {
  const { trouble, text, hint, bottleneck, limited } = query.diagnosis;
  const limit =
    limited && !trouble ? query.operators.find(({ id }) => id === bottleneck) : undefined;
  return (
    <>
      {query.error && (
        <pre class={`notice ${query.state === "failed" ? "error" : "warning"}`}>
          {query.generation > 1 && query.state !== "failed" && "Last interrupted: "}
          {query.error}
        </pre>
      )}
      {(text || limit) && (
        <p class={`notice ${trouble ? "warning" : ""}`}>
          {text} {hint} {limit && `It has input waiting, and ${limit.name} limits it.`}
        </p>
      )}
    </>
  );
}

function Tiles({ query }: { query: QueryInFull }): JSX.Element {
  const { timeline, latency_target_ms: target } = query;
  const latest = (values: (number | null)[]): number | null =>
    query.state === "running" ? (values.at(-1) ?? null) : null;
  const aim =
    target === null
      ? "no target"
      : `target ${format.millis(target)}, ${format.percent(query.results_over_target / query.results)} over it`;
  return (
    <div class="tiles">
      <Tile
        label="p99 latency"
        value={format.millis(query.p99_ms)}
        note={aim}
        isBad={missesTarget(query)}
      />
      <Tile
        label="Reading"
        value={`${format.brief(latest(timeline.read_per_second) ?? 0)} rows/s`}
        note={`${format.count(query.rows_read)} in all`}
      />
      <Tile
        label="Written"
        value={format.counted(query.rows_written, "row")}
        note={`${format.count(query.late_rows)} late, ${format.count(query.bad_rows)} bad`}
      />
      <Tile
        label="CPU bill"
        value={`${format.cores(query.cores)} cores`}
        note={`${format.cores(query.cores_alone)} alone; ${format.millis(1000 * query.cpu_seconds)} in all`}
      />
      <Tile label="State" value={format.bytes(query.state_bytes)} note="with what it shares" />
    </div>
  );
}

function Charts({ query }: { query: QueryInFull }): JSX.Element {
  const { timeline, latency_target_ms: target } = query;
  const latency: Line[] = [
    { label: "p50", values: timeline.p50_ms },
    { label: "p99", values: timeline.p99_ms },
  ];
  if (target !== null)
    latency.push({ label: "target", values: timeline.time_ms.map(() => target), isLimit: true });
  const chart = (
    title: string,
    note: string,
    lines: Line[],
    show: (value: number) => string,
    empty = "Nothing is measured yet.",
  ): JSX.Element => (
    <Card title={title} tools={<span class="dim grow">{note}</span>}>
      <Chart timesMs={timeline.time_ms} lines={lines} format={show} empty={empty} />
    </Card>
  );
  const hasEventTime = query.sources.some((source) => source.event_time);
  return (
    <div class="charts">
      {chart(
        "Latency",
        query.projected_p99_ms ? `projected p99 ${format.millis(query.projected_p99_ms)}` : "",
        latency,
        format.millis,
        "No result has come in this time.",
      )}
      {chart(
        "Throughput",
        "rows a second",
        [
          { label: "read", values: timeline.read_per_second },
          { label: "written", values: timeline.written_per_second },
        ],
        format.brief,
      )}
      {chart(
        "Source lag",
        hasEventTime ? "the clock less the watermark" : "how long rows wait to be read",
        [{ label: "lag", values: timeline.lag_ms }],
        format.millis,
        "There is no watermark yet.",
      )}
      {chart(
        "CPU bill",
        "cores, with its part of shared work",
        [{ label: "cores", values: timeline.cores }],
        format.cores,
      )}
    </div>
  );
}

export function QueryPage({
  parameters,
  isReadOnly,
}: {
  parameters: URLSearchParams;
  isReadOnly: boolean;
}): JSX.Element {
  const name = parameters.get("name") ?? "";
  const { data: query, error } = usePolled(() => get<QueryInFull>(pathOf(name)), name);
  const [failure, setFailure] = useState<unknown>();
  if (error instanceof Rejection && error.status === 404) {
    return (
      <div class="card empty">
        <p>There is no query {name}. It may have been cancelled.</p>
        <a class="button" href={linkTo("")}>
          See all queries
        </a>
      </div>
    );
  }
  if (!query) return error === undefined ? <Loading /> : <Failure error={error} />;
  const picked = query.operators.find(({ id }) => id === parameters.get("operator"));
  return (
    <>
      <Failure error={error} retries />
      <div class="row">
        <h1 class="clip">{query.name}</h1>
        <State query={query} />
        <span class="grow" />
        {!isReadOnly && <Actions query={query} failed={setFailure} />}
      </div>
      <Failure error={failure} />
      <Finding query={query} />
      {query.diagnosis.trouble && <Watermarks query={query} />}
      <Tiles query={query} />
      {query.generation > 0 && <Placement query={query} />}
      <Charts query={query} />
      <LiveResults query={query} />
      <Card
        title="Operators"
        tools={query.operators.length > 0 && <span class="dim grow">Pick one to see its SQL</span>}
      >
        {query.operators.length > 0 && (
          <GraphView
            operators={query.operators}
            queries={[query]}
            totalCores={coresOf(query.operators)}
            picked={picked?.id ?? ""}
            pick={(id) => setParameter("operator", id)}
          />
        )}
        {picked ? <OperatorPanel operator={picked} query={query} /> : <SqlView text={query.sql} />}
      </Card>
      {!query.diagnosis.trouble && <Watermarks query={query} />}
      <div class="halves">
        <Losses query={query} />
        <Checkpoints query={query} />
      </div>
      {query.warnings.length > 0 && (
        <Card title="Warnings">
          {query.warnings.map((warning, index) => (
            <pre key={index}>{warning}</pre>
          ))}
        </Card>
      )}
    </>
  );
}
