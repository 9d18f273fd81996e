import { useEffect, useState } from "preact/hooks";
import { listen, messageOf, pathOf, type ServerEvent } from "../api";
import type { Columns } from "../model";
import { parseChange, type Row, RowTable } from "./rows";

export interface Results {
  columns?: Columns;
  rows: Row[];
  /** Some rows came before it was watched, or faster than they were asked for. */
  hasGaps: boolean;
  problem?: string;
}

const MOST_ROWS_A_LOOK = 400;

/** Follows a query's newest rows, and starts again when `state` changes or the connection is lost. */
export function useResults(name: string, state: string): Results {
  const [results, setResults] = useState<Results>({ rows: [], hasGaps: false });
  useEffect(() => {
    const abort = new AbortController();
    const follow = async (): Promise<void> => {
      let columns: Columns | undefined;
      let table = new RowTable();
      let hasGaps = false;
      let count = 0;
      let goesOn = true;
      const hear = (events: ServerEvent[]): void => {
        for (const { type, data } of events) {
          if (type === "columns") columns = JSON.parse(data) as Columns;
          if (type === "end") goesOn = data.includes("restarted") || data.includes("shut down");
          if (type === "gap") hasGaps = true;
          if (type === "") ++count;
          // A row that is shown may have been taken back among those that were missed.
          if (type === "gap" && columns?.updates) table = new RowTable();
          if (type === "" && columns)
            table.apply(parseChange(data, columns), columns.updates ? undefined : String(count));
        }
        if (events.length > 0) setResults({ columns, rows: table.list(), hasGaps });
      };
      try {
        await listen(`${pathOf(name)}/results?max_rows=${MOST_ROWS_A_LOOK}`, abort.signal, hear);
      } catch (error) {
        if (!abort.signal.aborted) setResults((last) => ({ ...last, problem: messageOf(error) }));
      }
      if (goesOn && !abort.signal.aborted) setTimeout(() => void follow(), 2000);
    };
    void follow();
    return () => abort.abort();
  }, [name, state]);
  return results;
}
