import type { Columns } from "../model";

/** A value for each column, as text. */
export type Row = (string | null)[];

export interface Change {
  adds: boolean;
  row: Row;
}

export function isNumeric(type: string): boolean {
  return /^(TINYINT|SMALLINT|INT|BIGINT|FLOAT|DOUBLE|DECIMAL)\b/.test(type) && !type.includes("<");
}

/** A number that JavaScript would round or respell stays as it was written. */
function parseExactly(line: string): unknown {
  const keep = (token: string): string =>
    token.startsWith('"') || String(Number(token)) === token ? token : `"${token}"`;
  return JSON.parse(line.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, keep));
}

export function parseChange(line: string, { columns, updates }: Columns): Change {
  const parsed = parseExactly(line) as { op: string; row: object };
  const values = new Map<string, unknown>(Object.entries(updates ? parsed.row : parsed));
  const row = columns.map(({ name }) => {
    const value = values.get(name) ?? null;
    return value === null || typeof value === "string" ? value : JSON.stringify(value);
  });
  return { adds: !updates || parsed.op.startsWith("+"), row };
}

/** The table that changes leave, the oldest row first. */
export class RowTable {
  private static readonly MOST_ROWS = 5000;
  private readonly rows = new Map<string, { row: Row; copies: number }>();

  apply({ adds, row }: Change, key = JSON.stringify(row)): void {
    const copies = (this.rows.get(key)?.copies ?? 0) + (adds ? 1 : -1);
    if (copies > 0) this.rows.set(key, { row, copies });
    else this.rows.delete(key);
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
