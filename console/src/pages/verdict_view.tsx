import type { JSX } from "preact";
import * as format from "../format";
import type { Verdict } from "../model";
import { parseChange, RowTable } from "../results/rows";
import { RowsTable } from "../results/rows_table";
import { Card } from "../widgets";

function summaryOf({ steps, added_cores, projected_p99_ms }: Verdict): string {
  if (steps.length === 0) return "The script has no query, and only changes the catalog.";
  const reused = steps.filter((step) => step.reused_from > 0).length;
  return [
    `It would be admitted, and reuse ${reused} of its ${steps.length} steps.`,
    added_cores === null ? "" : `It needs ${format.cores(added_cores)} cores more.`,
    projected_p99_ms === null ? "" : `Its projected p99 is ${format.millis(projected_p99_ms)}.`,
  ].join(" ");
}

function Preview({ preview }: { preview: NonNullable<Verdict["preview"]> }): JSX.Element {
  const table = new RowTable();
  for (const line of preview.rows) table.apply(parseChange(line, preview));
  return (
    <Card
      title="Preview"
      tools={
        <span class="dim grow">
          From a short trial that writes nothing; its windows are partial
        </span>
      }
    >
      <RowsTable columns={preview.columns} rows={table.list()} />
      {preview.rows.length === 0 && <p class="empty">No row came during the trial.</p>}
    </Card>
  );
}

export function VerdictView({ verdict }: { verdict: Verdict }): JSX.Element {
  const { refusal, preview } = verdict;
  return (
    <div class="halves">
      <Card title="Verdict">
        {refusal ? (
          <p class="notice error" role="alert">
            Refused: {refusal.reason}. {format.capitalized(refusal.remedy)}.
          </p>
        ) : (
          <p class="notice success" role="status">
            {summaryOf(verdict)}
          </p>
        )}
        {verdict.notices.map((notice, index) => (
          <pre key={index} class="notice warning">
            {notice}
          </pre>
        ))}
        <table>
          <tbody>
            {verdict.steps.map(({ name, details, reused_from }, index) => (
              <tr key={index}>
                <td>
                  {reused_from > 0 ? (
                    <span class="badge shared">
                      reused from {format.counted(reused_from, "query", "queries")}
                    </span>
                  ) : (
                    <span class="badge">new</span>
                  )}
                </td>
                <td class="wrap">
                  <b>{name}</b> <span class="dim">{details}</span>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </Card>
      {preview && <Preview preview={preview} />}
    </div>
  );
}
