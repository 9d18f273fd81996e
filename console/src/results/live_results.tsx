import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Query } from "../model";
import { Card, Loading } from "../widgets";
import type { Row } from "./rows";
import { RowsChart } from "./rows_chart";
import { RowsTable } from "./rows_table";
import { useResults } from "./use_results";

export function LiveResults({ query }: { query: Query }): JSX.Element {
  const { columns, rows: live, hasGaps, problem } = useResults(query.name, query.state);
  const [frozen, freeze] = useState<Row[]>();
  const rows = frozen ?? live;
  const note = columns?.updates
    ? "Rows that have changed of late, the newest first"
    : "The newest first";
  const tools = (
    <>
      <span class="dim grow">
        {hasGaps ? `${note}; a sample, since more come than can be shown` : note}
      </span>
      <button onClick={() => freeze(frozen ? undefined : live)}>
        {frozen ? "Follow" : "Pause"}
      </button>
    </>
  );
  return (
    <Card title="Results" tools={rows.length > 0 && tools}>
      {columns && rows.length > 0 ? (
        <div class="halves">
          <RowsTable columns={columns.columns} rows={rows.slice(-100).reverse()} />
          <RowsChart columns={columns.columns} rows={rows} />
        </div>
      ) : columns || problem ? (
        <p class="empty">{problem ?? "No rows so far."}</p>
      ) : (
        <Loading />
      )}
    </Card>
  );
}
