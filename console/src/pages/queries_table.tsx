import type { JSX } from "preact";
import * as format from "../format";
import type { Query } from "../model";
import { linkToQuery, setParameter } from "../route";
import { Card, missesTarget, State } from "../widgets";

interface Figure {
  title: string;
  of: (query: Query) => number | null;
  show: (value: number) => string;
}

const FIGURES: Figure[] = [
  { title: "p99", of: (query) => query.p99_ms, show: format.millis },
  { title: "Projected", of: (query) => query.projected_p99_ms, show: format.millis },
  { title: "Target", of: (query) => query.latency_target_ms, show: format.millis },
  { title: "Cores", of: (query) => query.cores, show: format.cores },
  { title: "Alone", of: (query) => query.cores_alone, show: format.cores },
  { title: "Read", of: (query) => query.rows_read, show: format.brief },
  { title: "Written", of: (query) => query.rows_written, show: format.brief },
  { title: "Late", of: (query) => query.late_rows, show: format.brief },
  { title: "Bad", of: (query) => query.bad_rows, show: format.brief },
  { title: "Memory", of: (query) => query.state_bytes, show: format.bytes },
];

const names = new Intl.Collator("en", { numeric: true });

export function QueriesTable({ queries, order }: { queries: Query[]; order: string }): JSX.Element {
  const isWell = (query: Query): number =>
    Number(query.state === "running" && !query.diagnosis.trouble);
  const key =
    order === "State"
      ? (query: Query) => -isWell(query)
      : FIGURES.find(({ title }) => title === order)?.of;
  const sorted = [...queries].sort(
    (a, b) => (key?.(b) ?? -1) - (key?.(a) ?? -1) || names.compare(a.name, b.name),
  );
  const heading = (title: string, side = ""): JSX.Element => (
    <th
      key={title}
      class={side}
      aria-sort={title !== order ? undefined : key ? "descending" : "ascending"}
    >
      <button onClick={() => setParameter("sort", title)}>{title}</button>
    </th>
  );
  const cell = (query: Query, { title, of, show }: Figure): JSX.Element => {
    const value = of(query);
    return (
      <td key={title} class={`number ${title === "p99" && missesTarget(query) ? "bad" : ""}`}>
        {value === null ? "–" : show(value)}
      </td>
    );
  };
  return (
    <Card title="Queries">
      <div class="scroll tall">
        <table>
          <thead>
            <tr>
              {heading("Name")}
              {heading("State")}
              {FIGURES.map(({ title }) => heading(title, "number"))}
            </tr>
          </thead>
          <tbody>
            {sorted.map((query) => (
              <tr key={query.name}>
                <td>
                  <a href={linkToQuery(query.name)}>{query.name}</a>
                </td>
                <td>
                  <State query={query} />
                </td>
                {FIGURES.map((figure) => cell(query, figure))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
