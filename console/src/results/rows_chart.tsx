import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Chart, type Line } from "../chart";
import { brief } from "../format";
import type { Columns } from "../model";
import { Bar } from "../widgets";
import { isNumeric, type Row } from "./rows";

interface Point {
  timeMs: number;
  label: string;
  value: number;
}

/** A line for each of the labels with the largest values. Of several values at one time, the last counts. */
function linesOf(points: Point[]): { timesMs: number[]; lines: Line[] } {
  const byLabel = new Map<string, Map<number, number>>();
  for (const { label, timeMs, value } of points)
    byLabel.set(label, (byLabel.get(label) ?? new Map<number, number>()).set(timeMs, value));
  const largest = [...byLabel]
    .sort(([, a], [, b]) => Math.max(...b.values()) - Math.max(...a.values()))
    .slice(0, 6)
    .sort(([a], [b]) => a.localeCompare(b));
  const timesMs = [...new Set(largest.flatMap(([, values]) => [...values.keys()]))].sort(
    (a, b) => a - b,
  );
  return {
    timesMs,
    lines: largest.map(([label, values]) => ({
      label,
      values: timesMs.map((time) => values.get(time) ?? null),
    })),
  };
}

function Bars({ points }: { points: Point[] }): JSX.Element {
  const largest = [...points].sort((a, b) => b.value - a.value).slice(0, 10);
  return (
    <div class="bars">
      {largest.map(({ label, value }) => (
        <>
          <span class="clip">{label}</span>
          <Bar share={Math.max(0, value / (largest[0]?.value ?? 1))} />
          <span class="number">{brief(value)}</span>
        </>
      ))}
    </div>
  );
}

/** One numeric column: over time if the rows have one, and otherwise its largest values. */
export function RowsChart({
  columns,
  rows,
}: {
  columns: Columns["columns"];
  rows: Row[];
}): JSX.Element {
  const numeric = columns.flatMap(({ type }, index) => (isNumeric(type) ? [index] : []));
  const [chosen, choose] = useState<number>();
  const shown = numeric.find((index) => index === chosen) ?? numeric.at(-1);
  if (shown === undefined) return <p class="empty">There is no numeric column to chart.</p>;
  const time = columns.findLastIndex(({ type }) => type.startsWith("TIMESTAMP"));
  const text = columns.findIndex(({ type }) => /^(STRING|VARCHAR|CHAR)/.test(type));
  const label = text < 0 && time < 0 && shown > 0 ? 0 : text;
  const points = rows
    .map((row) => ({
      timeMs: time < 0 ? 0 : Date.parse(`${row[time]?.replace(" ", "T").replace("Z", "")}Z`),
      label: label < 0 ? (columns[shown]?.name ?? "") : (row[label] ?? "NULL").slice(0, 40),
      value: Number(row[shown] ?? NaN),
    }))
    .filter(({ timeMs, value }) => Number.isFinite(timeMs + value));
  return (
    <div>
      <label class="row dim">
        Among the rows seen, the largest of
        <select value={shown} onChange={(event) => choose(Number(event.currentTarget.value))}>
          {numeric.map((index) => (
            <option key={index} value={index}>
              {columns[index]?.name}
            </option>
          ))}
        </select>
      </label>
      {time < 0 ? (
        <Bars points={points} />
      ) : (
        <Chart {...linesOf(points)} format={brief} empty="No values yet." />
      )}
    </div>
  );
}
