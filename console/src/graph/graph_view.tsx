import type { JSX } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import * as format from "../format";
import { useWidth } from "../hooks";
import type { Operator, Query } from "../model";
import { Bar } from "../widgets";
import { type Box, boxesFor, coresOf, nanosPerRow } from "./boxes";
import { BOX, heightOf, layOut } from "./layout";

interface Props {
  operators: Operator[];
  queries: Query[];
  /** What a share of the CPU is a share of. */
  totalCores: number;
  picked: string;
  pick: (id: string) => void;
  open?: (queries: string[]) => void;
}

/** Those that limit a query; or if none does, the one that would be the first to. */
function marksFor(operators: Operator[], queries: Query[]): Map<string, string> {
  const limited = queries.filter((query) => query.diagnosis.limited);
  if (limited.length > 0)
    return new Map(limited.map((query) => [query.diagnosis.bottleneck, "bottleneck"]));
  const dearest = [...operators].sort((a, b) => b.cores - a.cores)[0];
  return new Map(dearest && dearest.cores > 0.002 ? [[dearest.id, "next bottleneck"]] : []);
}

function OperatorFace({ operator, share }: { operator: Operator; share: number }): JSX.Element {
  const nanos = nanosPerRow(operator);
  return (
    <>
      <span class="line">
        <b>{operator.name}</b>
        {operator.role === "sink" && <span class="name">{operator.query_names?.[0]}</span>}
        {operator.queries > 1 && <span class="badge shared">{operator.queries} queries</span>}
      </span>
      <span class="line dim">
        <span>{operator.details || "\u00a0"}</span>
      </span>
      <span class="line">
        <span>{format.brief(operator.rate_in)} rows/s</span>
        <span>{format.percent(share)} CPU</span>
      </span>
      <span class="line dim">
        <span>{nanos === null ? "no rows yet" : format.perRow(nanos)}</span>
        {operator.blocked >= 0.05 && (
          <span class="warn">{format.percent(operator.blocked)} held</span>
        )}
        {operator.state_bytes > 0 && <span>{format.bytes(operator.state_bytes)}</span>}
      </span>
    </>
  );
}

function QueriesFace({ names, share }: { names: string[]; share: number }): JSX.Element {
  return (
    <>
      <span class="line">
        <b>{names.length === 1 ? names[0] : `${names.length} queries`}</b>
        <span>{format.percent(share)} CPU</span>
      </span>
      <span class="line dim">
        <span>{names.length === 1 ? "its own operators" : names.slice(0, 8).join(", ")}</span>
      </span>
    </>
  );
}

export function GraphView(props: Props): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const room = useWidth(frame);
  const marks = marksFor(props.operators, props.queries);
  const limiting = [...marks].filter(([, mark]) => mark === "bottleneck").map(([id]) => id);
  const boxes = boxesFor(props.operators, new Set([props.picked, ...limiting]));
  const layout = useMemo(
    () => layOut(boxes),
    [JSON.stringify(boxes.map((box) => [box.id, box.inputs]))],
  );
  const scale = Math.max(0.78, Math.min(1, room / layout.width));
  const held = new Set(props.operators.filter((one) => one.blocked > 0.5).map((one) => one.id));
  useEffect(
    () =>
      frame.current
        ?.querySelector("[aria-pressed=true]")
        ?.scrollIntoView({ block: "nearest", inline: "nearest" }),
    [props.picked],
  );

  const draw = (box: Box): JSX.Element => {
    const [first] = box.operators;
    const isFolded = box.queries.length > 0;
    const share = coresOf(box.operators) / props.totalCores;
    const mark = box.operators.map((operator) => marks.get(operator.id)).find(Boolean);
    const corner = layout.corners.get(box.id);
    return (
      <button
        key={box.id}
        class={`box ${isFolded ? "folded" : ""} ${mark === "bottleneck" ? "limits" : ""}`}
        style={{ left: corner?.x, top: corner?.y, width: BOX.width, height: heightOf(box) }}
        title={isFolded ? "Show these queries" : `${first?.name} ${first?.details}`}
        aria-pressed={isFolded ? undefined : box.id === props.picked}
        onClick={() =>
          isFolded ? props.open?.(box.queries) : props.pick(box.id === props.picked ? "" : box.id)
        }
      >
        {mark && <span class="mark">{mark}</span>}
        {isFolded || !first ? (
          <QueriesFace names={box.queries} share={share} />
        ) : (
          <OperatorFace operator={first} share={share} />
        )}
        <Bar share={share} />
      </button>
    );
  };
  return (
    <div class="graph" ref={frame}>
      <div
        style={{ width: layout.width * scale, height: layout.height * scale, overflow: "hidden" }}
      >
        <div class="canvas" style={{ transform: `scale(${scale})` }}>
          <svg width={layout.width} height={layout.height} aria-hidden="true">
            {layout.edges.map(({ from, to, path }) => (
              <path key={`${from} ${to}`} d={path} class={held.has(from) ? "held" : ""} />
            ))}
          </svg>
          {boxes.map(draw)}
        </div>
      </div>
    </div>
  );
}
