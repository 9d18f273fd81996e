// Which boxes stand for a graph's operators.
import type { Operator } from "../model";

export interface Box {
  id: string;
  inputs: string[];
  /** One, or all that some queries have to themselves. */
  operators: Operator[];
  /** Empty unless it stands for whole queries. */
  queries: string[];
}

const MOST_IN_FULL = 16;
const MOST_SEPARATE = 8;

export function coresOf(operators: Operator[]): number {
  return operators.reduce((sum, operator) => sum + operator.cores, 0);
}

/** Of late, or over its whole life if no row is passing. */
export function nanosPerRow(operator: Operator): number | null {
  if (operator.rate_in > 0) return (1e9 * operator.cores) / operator.rate_in;
  return operator.rows_in > 0 ? operator.cpu_ns / operator.rows_in : null;
}

function groupBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

function boxOf(operator: Operator): Box {
  return { id: operator.id, inputs: operator.inputs, operators: [operator], queries: [] };
}

function united(id: string, boxes: Box[]): Box {
  return {
    id,
    inputs: [...new Set(boxes.flatMap((box) => box.inputs))],
    operators: boxes.flatMap((box) => box.operators),
    queries: boxes.flatMap((box) => box.queries),
  };
}

/**
 * A large graph shows only its shared operators, and the queries that have a marked one. The
 * other queries are one box for each place that they branch off at.
 */
export function boxesFor(operators: Operator[], marked: Set<string>): Box[] {
  const ownerOf = (operator: Operator): string => operator.query_names?.[0] ?? "";
  const own = groupBy(
    operators.filter((operator) => operator.queries === 1),
    ownerOf,
  );
  if (operators.length <= MOST_IN_FULL || own.size === 1) return operators.map(boxOf);

  const boxes = operators.filter((operator) => operator.queries > 1).map(boxOf);
  const shared = new Set(boxes.map((box) => box.id));
  const folded: Box[] = [];
  let opened = 0;
  for (const [name, steps] of own) {
    if (steps.some((step) => marked.has(step.id)) && ++opened <= 3) {
      boxes.push(...steps.map(boxOf));
    } else {
      const inputs = new Set(steps.flatMap((step) => step.inputs).filter((id) => shared.has(id)));
      folded.push({
        id: `query ${name}`,
        inputs: [...inputs].sort(),
        operators: steps,
        queries: [name],
      });
    }
  }
  for (const [inputs, group] of groupBy(folded, (box) => box.inputs.join())) {
    // Those that share nothing have no place in common, so the dearest stay apart.
    const dearest = [...group].sort((a, b) => coresOf(b.operators) - coresOf(a.operators));
    const apart = new Set(inputs === "" ? dearest.slice(0, MOST_SEPARATE) : []);
    const rest = group.filter((box) => !apart.has(box));
    boxes.push(...group.filter((box) => apart.has(box)));
    if (rest.length > 0) boxes.push(united(`after ${inputs}`, rest));
  }
  return boxes;
}
