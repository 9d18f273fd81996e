import type { JSX } from "preact";
import * as format from "../format";
import type { Operator, QueryInFull } from "../model";
import { linkToNode, linkToQuery } from "../route";
import { SqlView } from "../sql/sql_view";
import { Names } from "../widgets";
import { nanosPerRow } from "./boxes";

const MOST_NAMES = 30;

/** An operator's figures, and its place in the SQL of one of its queries. */
export function OperatorPanel({
  operator,
  query,
}: {
  operator: Operator;
  query?: QueryInFull;
}): JSX.Element {
  const place = query?.operators.find((own) => own.id === operator.id)?.sql;
  const definition = place?.definition ?? null;
  const nanos = nanosPerRow(operator);
  const list = (
    label: string,
    names: string[],
    link: (name: string) => string,
  ): JSX.Element | false =>
    names.length > 0 && (
      <>
        <dt>{label}</dt>
        <dd>
          <Names names={names} most={MOST_NAMES} link={link} />
        </dd>
      </>
    );
  const figures = {
    In: `${format.brief(operator.rate_in)}/s, ${format.count(operator.rows_in)} in all`,
    Out: `${format.brief(operator.rate_out)}/s, ${format.count(operator.rows_out)} in all`,
    CPU: `${format.cores(operator.cores)} cores${nanos === null ? "" : `, ${format.perRow(nanos)}`}`,
    State: format.bytes(operator.state_bytes),
    "Held back": `${format.percent(operator.blocked)} of the time`,
  };
  return (
    <aside class="panel" aria-label="Operator">
      <div>
        <h3>{operator.name}</h3>
        <p class="dim">{operator.details}</p>
        <dl>
          {Object.entries(figures).map(([label, text]) => (
            <>
              <dt>{label}</dt>
              <dd>{text}</dd>
            </>
          ))}
          {list("Runs on", operator.nodes, linkToNode)}
          {list("Serves", operator.query_names ?? [], linkToQuery)}
        </dl>
      </div>
      {query && (
        <SqlView
          text={definition === null ? query.sql : (query.definitions[definition] ?? "")}
          marked={place ?? undefined}
        />
      )}
    </aside>
  );
}
