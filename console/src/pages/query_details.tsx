// The lower cards of a query's page.
import type { JSX } from "preact";
import * as format from "../format";
import type { QueryInFull, Source } from "../model";
import { linkToNode } from "../route";
import { Bar, Card } from "../widgets";

function roleOf(
  source: Source,
  split: Source["splits"][number],
  isStalled: boolean,
): JSX.Element | string {
  if (!source.event_time) return "no event time";
  if (split.holds)
    return <span class={`badge ${isStalled ? "stalled" : "shared"}`}>holds the watermark</span>;
  return split.waited_for ? "" : "not waited for";
}

export function Watermarks({ query }: { query: QueryInFull }): JSX.Element {
  return (
    <Card title="Inputs and watermarks">
      {query.sources.length === 0 ? (
        <p class="empty">No table is being read.</p>
      ) : (
        <div class="scroll" tabIndex={0}>
          <table>
            <thead>
              <tr>
                <th>Table</th>
                <th>Split</th>
                <th>Watermark (UTC)</th>
                <th>Last row</th>
                <th />
              </tr>
            </thead>
            {query.sources.map((source, index) => (
              <tbody key={index}>
                {source.splits.map((split) => (
                  <tr key={split.name}>
                    <td>{source.table}</td>
                    <td class="wrap">{split.name}</td>
                    <td>{format.time(split.watermark_ms)}</td>
                    <td>
                      {split.quiet_ms === null
                        ? "never"
                        : split.quiet_ms < 1500
                          ? "now"
                          : `${format.millis(Math.round(split.quiet_ms / 1000) * 1000)} ago`}
                    </td>
                    <td class="dim">{roleOf(source, split, query.diagnosis.trouble)}</td>
                  </tr>
                ))}
                {(source.splits.length === 0 || source.split_count > source.splits.length) && (
                  <tr>
                    <td>{source.table}</td>
                    <td class="dim" colSpan={4}>
                      {source.ended
                        ? "read to its end"
                        : source.split_count === 0
                          ? "nothing to read so far"
                          : `and ${format.count(source.split_count - source.splits.length)} more`}
                    </td>
                  </tr>
                )}
              </tbody>
            ))}
          </table>
        </div>
      )}
    </Card>
  );
}

export function Placement({ query }: { query: QueryInFull }): JSX.Element {
  const groups = query.placement.reduce((sum, share) => sum + share.key_groups, 0);
  const note = (
    <span class="dim grow" title="A generation ends at a lost node, a failure, a stop or an edit">
      {query.generation === 1 ? "never interrupted" : `in generation ${query.generation}`}
    </span>
  );
  return (
    <Card title="Placement" tools={note}>
      {query.placement.length === 0 ? (
        <p class="empty">It runs on no node now.</p>
      ) : (
        <div class="scroll">
          <table>
            <thead>
              <tr>
                <th>Node</th>
                <th class="number">Key groups</th>
                <td class="share" />
                <th class="number">Readers</th>
                <th class="number">Cores</th>
                <th class="number">Memory</th>
              </tr>
            </thead>
            <tbody>
              {query.placement.map((share) => (
                <tr key={share.node}>
                  <td>
                    <a href={linkToNode(share.node)}>{share.node}</a>{" "}
                    {share.leader && <span class="badge shared">leader</span>}
                  </td>
                  <td class="number">{format.count(share.key_groups)}</td>
                  <td>{groups > 0 && <Bar share={share.key_groups / groups} />}</td>
                  <td class="number">{format.count(share.readers)}</td>
                  <td class="number">{format.cores(share.cores)}</td>
                  <td class="number">{format.bytes(share.state_bytes)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Card>
  );
}

export function Losses({ query }: { query: QueryInFull }): JSX.Element {
  const samples = query.sources.flatMap((source) => [
    ...source.late_samples.map((sample) => ({ kind: "late", ...sample })),
    ...source.bad_samples.map((sample) => ({ kind: "bad", ...sample })),
  ]);
  return (
    <Card title="Late and bad rows">
      <p>
        {format.count(query.late_rows)} late and {format.count(query.bad_rows)} bad, of{" "}
        {format.count(query.rows_read)} read.
        {samples.length > 0 && " The latest samples:"}
      </p>
      <div class="scroll">
        <table>
          <tbody>
            {samples.map(({ kind, place, fault }, index) => (
              <tr key={index}>
                <td>{kind}</td>
                <td class="wrap">{place}</td>
                <td class="wrap">{fault}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}

export function Checkpoints({ query }: { query: QueryInFull }): JSX.Element {
  return (
    <Card title="Checkpoints">
      {query.checkpoints.length === 0 ? (
        <p class="empty">None has been taken in this run.</p>
      ) : (
        <table>
          <thead>
            <tr>
              <th>Number</th>
              <th>Time (UTC)</th>
              <th class="number">Took</th>
              <th class="number">Size</th>
            </tr>
          </thead>
          <tbody>
            {[...query.checkpoints].reverse().map(({ number, time_ms, duration_ms, bytes }) => (
              <tr key={number}>
                <td>{number}</td>
                <td>{format.time(time_ms)}</td>
                <td class="number">{format.millis(duration_ms)}</td>
                <td class="number">{format.bytes(bytes)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Card>
  );
}
