import type { Columns } from "../model";

/** A value for each column, as text. */
export type Row = (string | null)[];

export interface Change {
  adds: boolean;
  row: Row;
  /** Of an upsert. */
  key?: string;
}

export function isNumeric(type: string): boolean {
  return /^(TINYINT|SMALLINT|INT|BIGINT|FLOAT|DOUBLE|DECIMAL)\b/.test(type) && !type.includes("<");
}

// JavaScript would round or respell a number, so each is read as a string that starts with this.
const NUMBER = "\uFDD0";

function parseExactly(line: string): unknown {
  const keep = (token: string): string => (token.startsWith('"') ? token : `"${NUMBER}${token}"`);
  return JSON.parse(line.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, keep));
}

function textOf(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  if (typeof value === "string" && !value.startsWith(NUMBER)) return value;
  return JSON.stringify(value).replace(new RegExp(`"${NUMBER}([-+.\\deE]+)"`, "g"), "$1");
}

export function parseChange(line: string, { columns, updates, key }: Columns): Change {
  const parsed = parseExactly(line) as { op: string; row: object };
  const values = new Map<string, unknown>(Object.entries(updates ? parsed.row : parsed));
  return {
    adds: !updates || parsed.op.startsWith("+"),
    row: columns.map(({ name }) => textOf(values.get(name))),
    key: key.length > 0 ? JSON.stringify(key.map((name) => values.get(name))) : undefined,
  };
}

/** The table that changes leave, the oldest row first. */
export class RowTable {
  private static readonly MOST_ROWS = 5000;
  private readonly rows = new Map<string, { row: Row; copies: number }>();

  apply({ adds, row, key }: Change, identity = JSON.stringify(row)): void {
    const before = key === undefined ? (this.rows.get(identity)?.copies ?? 0) : 0;
    const copies = before + (adds ? 1 : -1);
    this.rows.delete(key ?? identity);
    if (copies > 0) this.rows.set(key ?? identity, { row, copies });
    for (const oldest of this.rows.keys()) {
      if (this.rows.size <= RowTable.MOST_ROWS) break;
      this.rows.delete(oldest);
    }
  }

  list(): Row[] {
    return [...this.rows.values()].flatMap(({ row, copies }) =>
      Array<Row>(Math.min(copies, 100)).fill(row),
    );
  }
}
