import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { count } from "../format";
import type { Query } from "../model";
import { Card, Loading } from "../widgets";
import type { Row } from "./rows";
import { RowsChart } from "./rows_chart";
import { RowsTable } from "./rows_table";
import { useResults } from "./use_results";

const MOST_SHOWN = 100;

export function LiveResults({ query }: { query: Query }): JSX.Element {
  const { columns, rows: live, hasGaps, problem } = useResults(query.name, query.state);
  const [frozen, freeze] = useState<Row[]>();
  const rows = frozen ?? live;
  const note = [
    columns?.table && `Into ${columns.table}.`,
    rows.length > MOST_SHOWN
      ? `The newest ${MOST_SHOWN} of ${count(rows.length)} rows seen.`
      : "The newest first.",
    hasGaps && "This is a sample: other rows came earlier, or too fast to show.",
  ];
  const tools = (
    <>
      <span class="dim grow">{note.filter(Boolean).join(" ")}</span>
      <button onClick={() => freeze(frozen ? undefined : live)}>
        {frozen ? "Follow" : "Pause"}
      </button>
    </>
  );
  return (
    <Card title="Results" tools={rows.length > 0 && tools}>
      {columns && rows.length > 0 ? (
        <div class="halves">
          <RowsTable columns={columns.columns} rows={rows.slice(-MOST_SHOWN).reverse()} />
          <RowsChart columns={columns.columns} rows={rows} />
        </div>
      ) : columns || problem ? (
        <p class="empty">
          {problem ??
            `No rows${columns?.table ? ` into ${columns.table}` : ""} in this run so far.`}
        </p>
      ) : (
        <Loading />
      )}
    </Card>
  );
}
