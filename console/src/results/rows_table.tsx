import type { JSX } from "preact";
import type { Columns } from "../model";
import { isNumeric, type Row } from "./rows";

const LONGEST_CELL = 500;

export function RowsTable({
  columns,
  rows,
}: {
  columns: Columns["columns"];
  rows: Row[];
}): JSX.Element {
  const sides = columns.map(({ type }) => (isNumeric(type) ? "number" : ""));
  const cell = (value: string | null): JSX.Element | string =>
    value === null ? (
      <i class="dim">NULL</i>
    ) : value.length > LONGEST_CELL ? (
      `${value.slice(0, LONGEST_CELL)}…`
    ) : (
      value
    );
  return (
    <div class="scroll" tabIndex={0}>
      <table class="rows">
        <thead>
          <tr>
            {columns.map(({ name, type }, i) => (
              <th key={i} class={sides[i]} title={type}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, number) => (
            <tr key={number}>
              {row.map((value, i) => (
                <td key={i} class={sides[i]}>
                  {cell(value)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
