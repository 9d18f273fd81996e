import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { useWidth } from "./hooks";
import type { Series } from "./model";
import { colorOf } from "./theme";

export interface Line {
  label: string;
  values: Series;
  isLimit?: boolean;
}

interface Props {
  timesMs: number[];
  lines: Line[];
  format: (value: number) => string;
  empty: string;
}

const HEIGHT = 150;

function isSparse(line: Line): boolean {
  return line.values.filter((value) => value !== null).length < 3;
}

/** The value under the pointer, and otherwise the latest. */
function legend(format: (value: number) => string): uPlot.Series.Value {
  return (plot, value: number | null, series, index) => {
    const shown =
      index === null
        ? Array.from<number | null | undefined>(plot.data[series] ?? []).findLast(
            (one) => typeof one === "number",
          )
        : value;
    return typeof shown === "number" ? format(shown) : "–";
  };
}

function optionsFor({ lines, format }: Props): uPlot.Options {
  const faint = { stroke: () => colorOf("--line"), width: 1 };
  const axis = { stroke: () => colorOf("--dim"), grid: faint, ticks: { show: false } };
  const clock = (seconds: number): string => new Date(1000 * seconds).toISOString().slice(11, 19);
  return {
    width: 0,
    height: HEIGHT,
    padding: [8, 28, 0, 0],
    cursor: { drag: { x: false, y: false } },
    scales: {
      y: { range: (_, least, most) => [Math.min(0, 1.1 * least), most > 0 ? 1.1 * most : 1] },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 80,
        incrs: [1, 2, 5, 10, 30, 60, 300, 900, 3600, 21600, 86400, 864000, 31536000],
        values: (_, ticks) => ticks.map(clock),
      },
      { ...axis, size: 68, values: (_, ticks) => ticks.map(format) },
    ],
    series: [
      { label: "UTC", value: legend(clock) },
      ...lines.map((line, index): uPlot.Series => ({
        label: line.label,
        stroke: () => colorOf(line.isLimit ? "--bad" : `--series-${index}`),
        dash: line.isLimit ? [5, 5] : undefined,
        width: 1.5,
        spanGaps: true,
        points: { show: !line.isLimit && isSparse(line) },
        value: legend(format),
      })),
    ],
  };
}

/** Lines over time. */
export function Chart(props: Props): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  const width = useWidth(holder);
  const hasData = props.lines.some(
    (line) => !line.isLimit && line.values.some((value) => value !== null),
  );
  useEffect(() => {
    if (!holder.current || !hasData) return;
    const made = (plot.current = new uPlot(optionsFor(props), [[]], holder.current));
    const redraw = (): void => made.redraw();
    addEventListener("theme", redraw);
    return () => {
      removeEventListener("theme", redraw);
      plot.current = null;
      made.destroy();
    };
  }, [hasData, JSON.stringify(props.lines.map((line) => [line.label, isSparse(line)]))]);
  useEffect(() => {
    plot.current?.setData([
      props.timesMs.map((time) => time / 1000),
      ...props.lines.map((line) => line.values),
    ]);
    if (plot.current?.width !== width) plot.current?.setSize({ width, height: HEIGHT });
  });
  return (
    <div class="chart">
      {!hasData && <p class="empty">{props.empty}</p>}
      <div ref={holder} />
    </div>
  );
}
