import dagre from "@dagrejs/dagre";
import type { Box } from "./boxes";

export const BOX = { width: 206, height: 90, foldedHeight: 46 };

export interface Layout {
  width: number;
  height: number;
  corners: Map<string, { x: number; y: number }>;
  edges: { from: string; to: string; path: string }[];
}

export function heightOf(box: Box): number {
  return box.queries.length > 0 ? BOX.foldedHeight : BOX.height;
}

/** From left to right. */
export function layOut(boxes: Box[]): Layout {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({
    rankdir: "LR",
    align: "UL",
    nodesep: 14,
    edgesep: 4,
    ranksep: 36,
    marginx: 4,
    marginy: 10,
  });
  for (const box of boxes) graph.setNode(box.id, { width: BOX.width, height: heightOf(box) });
  for (const box of boxes) {
    for (const input of box.inputs) if (graph.hasNode(input)) graph.setEdge(input, box.id, {});
  }
  dagre.layout(graph);
  const corners = new Map(
    boxes.map((box) => {
      const { x, y } = graph.node(box.id);
      return [box.id, { x: x - BOX.width / 2, y: y - heightOf(box) / 2 }];
    }),
  );
  const edges = graph.edges().map((edge) => {
    const [from, to] = [graph.node(edge.v), graph.node(edge.w)];
    const [start, end] = [from.x + BOX.width / 2, to.x - BOX.width / 2];
    // One that passes a column does so in the gap that the layout has left for it.
    const lane = graph.edge(edge).points.filter(({ x }) => x > start + 36 && x < end - 36);
    let path = `M${start},${from.y}`;
    let last = { x: start, y: from.y };
    const stops = lane
      .filter((_, index) => index % 2 === 0)
      .flatMap(({ x, y }) => [
        { x: x - BOX.width / 2, y },
        { x: x + BOX.width / 2, y },
      ]);
    for (const next of [...stops, { x: end, y: to.y }]) {
      const middle = (last.x + next.x) / 2;
      path += `C${middle},${last.y} ${middle},${next.y} ${next.x},${next.y}`;
      last = next;
    }
    return { from: edge.v, to: edge.w, path };
  });
  return { width: graph.graph().width ?? 0, height: graph.graph().height ?? 0, corners, edges };
}
