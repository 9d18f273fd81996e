import type { JSX } from "preact";
import { get, pathOf } from "../api";
import * as format from "../format";
import { coresOf } from "../graph/boxes";
import { GraphView } from "../graph/graph_view";
import { OperatorPanel } from "../graph/operator_panel";
import { usePolled } from "../hooks";
import type { NodeStatus, Operator, Query, QueryInFull } from "../model";
import { linkTo, linkToQuery, setParameter } from "../route";
import { Bar, Card, Failure, Loading, missesTarget, Tile, Trouble } from "../widgets";
import { QueriesTable } from "./queries_table";

const MOST_LISTED = 5;

function complaintOf(query: Query): string {
  if (query.state === "failed")
    return `It has failed: ${query.error?.split("\n")[0]?.replace("error: ", "")}`;
  if (query.diagnosis.trouble) return query.diagnosis.text;
  if (query.state === "recovering") return "It is going on from its last checkpoint.";
  return missesTarget(query)
    ? `Its p99 of ${format.millis(query.p99_ms)} misses its target of ${format.millis(query.latency_target_ms)}.`
    : "";
}

function Troubles({ queries }: { queries: Query[] }): JSX.Element {
  const troubled = queries.filter(complaintOf);
  return (
    <Card title="What is stuck">
      {troubled.length === 0 && (
        <p class="good">Nothing: no query is stalled, has failed or misses its target.</p>
      )}
      {troubled.slice(0, MOST_LISTED).map((query) => (
        <p key={query.name} class="notice warning">
          <a href={linkToQuery(query.name)}>{query.name}</a> {complaintOf(query)}
        </p>
      ))}
      {troubled.length > MOST_LISTED && (
        <p class="dim">And {troubled.length - MOST_LISTED} more, in the list below.</p>
      )}
    </Card>
  );
}

function Dearest({ operators }: { operators: Operator[] }): JSX.Element {
  const total = coresOf(operators);
  const dearest = operators
    .filter((one) => one.cores > 0)
    .sort((a, b) => b.cores - a.cores)
    .slice(0, MOST_LISTED);
  return (
    <Card title="Where the CPU goes">
      {dearest.length === 0 && <p class="dim">No operator is working.</p>}
      <div class="bars">
        {dearest.map((operator) => (
          <>
            <a class="clip" href={linkTo("", { operator: operator.id })}>
              {operator.name}{" "}
              <span class="dim">
                in{" "}
                {operator.queries > 1 ? `${operator.queries} queries` : operator.query_names?.[0]}
                {operator.details && `: ${operator.details}`}
              </span>
            </a>
            <Bar share={operator.cores / total} />
            <span class="number">{format.percent(operator.cores / total)}</span>
          </>
        ))}
      </div>
    </Card>
  );
}

function Tiles({ node, queries }: { node: NodeStatus; queries: Query[] }): JSX.Element {
  const running = queries.filter((query) => query.state === "running").length;
  return (
    <div class="tiles">
      <Tile
        label="Queries"
        value={format.count(queries.length)}
        note={`${format.count(running)} running`}
      />
      <Tile
        label="CPU"
        value={`${format.cores(node.cores)} cores`}
        note={
          node.cluster
            ? `on ${format.counted(node.cluster.nodes.length, "node")}`
            : node.read_only
              ? `on ${format.counted(node.spare_cores, "worker")}`
              : `other processes leave it ${node.spare_cores.toFixed(1)}`
        }
      />
      {!node.read_only && !node.cluster && (
        <Tile
          label="Sharing saves"
          value={`${format.cores(node.saved_cores)} cores`}
          note="against each query alone"
        />
      )}
      {!node.read_only && (
        <Tile
          label="Busiest worker"
          value={format.percent(Math.max(0, ...node.worker_loads))}
          note={`of ${node.worker_loads.length}, counting other processes`}
        />
      )}
      <Tile
        label="State"
        value={format.bytes(node.state_bytes)}
        note={`of at most ${format.bytes(node.memory_limit_bytes)}`}
      />
    </div>
  );
}

function Picked({ operator }: { operator: Operator }): JSX.Element {
  const name = operator.query_names?.[0] ?? "";
  const query = usePolled(
    () => get<QueryInFull>(pathOf(name)),
    `${name} ${operator.id}`,
    () => 10_000,
  );
  return <OperatorPanel operator={operator} query={query.data} />;
}

/** A filter is a part of a name, or whole names that each end in a comma. */
function matcher(filter: string): (name: string) => boolean {
  const names = new Set(filter.split(",").map((name) => name.trim()));
  return (name) =>
    filter.includes(",")
      ? names.has(name)
      : name.toLowerCase().includes(filter.trim().toLowerCase());
}

export function Overview({ parameters }: { parameters: URLSearchParams }): JSX.Element {
  const { data, error } = usePolled(
    () => Promise.all([get<NodeStatus>("node"), get<Query[]>("queries"), get<Operator[]>("graph")]),
    "",
    // The node's work for one answer grows with its queries.
    ([, queries]) => 1000 + 15 * queries.length,
  );
  if (!data) return error === undefined ? <Loading /> : <Failure error={error} />;
  const [node, queries, operators] = data;
  const filter = parameters.get("filter") ?? "";
  const matches = matcher(filter);
  const shown = operators.filter((operator) => operator.query_names?.some(matches));
  const picked = shown.find((operator) => operator.id === parameters.get("operator"));
  const lost = node.cluster?.nodes.filter(({ state }) => state === "unreachable") ?? [];
  const search = (
    <input
      type="search"
      id="filter"
      aria-label="Filter queries"
      placeholder="Filter queries ( / )"
      value={filter}
      onInput={(event) => setParameter("filter", event.currentTarget.value)}
    />
  );
  return (
    <>
      <Failure error={error} retries />
      <Trouble node={node} />
      {lost.length > 0 && (
        <p class="notice warning">
          <a href={linkTo("nodes")}>{format.counted(lost.length, "node")}</a> cannot be reached from
          this one.
        </p>
      )}
      <Tiles node={node} queries={queries} />
      {queries.length === 0 ? (
        <div class="card empty">
          <p>No query is running.</p>
          {!node.read_only && (
            <a class="button primary" href={linkTo("new")}>
              Write the first
            </a>
          )}
        </div>
      ) : (
        <>
          <div class="halves">
            <Troubles queries={queries} />
            <Dearest operators={operators} />
          </div>
          <Card
            title="Graph"
            tools={
              <>
                <span class="dim grow">Pick an operator to see its SQL</span>
                {search}
              </>
            }
          >
            {shown.length === 0 ? (
              <p class="empty">No running query{filter && " has such a name"}.</p>
            ) : (
              <GraphView
                operators={shown}
                queries={queries.filter((query) => matches(query.name))}
                totalCores={coresOf(operators)}
                picked={picked?.id ?? ""}
                pick={(id) => setParameter("operator", id)}
                open={(names) => (location.hash = linkTo("", { filter: `${names.join()},` }))}
              />
            )}
            {picked && <Picked operator={picked} />}
          </Card>
          <QueriesTable
            queries={queries.filter((query) => matches(query.name))}
            order={parameters.get("sort") ?? "Name"}
          />
        </>
      )}
    </>
  );
}
