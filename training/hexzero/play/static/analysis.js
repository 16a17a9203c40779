// The best moves, the evaluation over the game, and predicted ownership.

import { element, svgElement } from "./board.js";

const byId = (id) => document.getElementById(id);
const [WIDTH, HEIGHT] = [300, 80];

export function clearAnalysis() {
  byId("verdict").textContent = "Thinking…";
  byId("best").replaceChildren();
  byId("insights")?.replaceChildren();
}

export function showAnalysis(view, { analyst, best, ownership, steps, values }) {
  const [[first], [second]] = view.colours;
  const chance = Math.round(50 * (1 + values.at(-1)));
  byId("verdict").textContent = `${analyst}: ${first} ${chance}%, ${second} ${100 - chance}%`;
  byId("best").replaceChildren(
    ...best.map(({ move, share }) =>
      element("li", { textContent: `${move} (${Math.round(100 * share)}% of the policy)` }),
    ),
  );

  const across = WIDTH / Math.max(1, steps.at(-1));
  const points = values.map((value, index) => [steps[index] * across, (HEIGHT / 2) * (1 - 0.95 * value)]);
  byId("curve").replaceChildren(
    svgElement("line", { x2: WIDTH, y1: HEIGHT / 2, y2: HEIGHT / 2, stroke: "#c4bca8" }),
    svgElement("text", { x: 3, y: 11, "font-size": 9, fill: "#6f6857" }, `${first} ahead`),
    svgElement("text", { x: 3, y: HEIGHT - 4, "font-size": 9, fill: "#6f6857" }, `${second} ahead`),
    svgElement("polyline", { points: points.join(" "), fill: "none", stroke: "#0060a0", "stroke-width": 1.5 }),
  );

  byId("ownership-note").hidden = !ownership;
  const squares = (ownership ?? []).map((owner, cell) => {
    const side = 0.26 * view.unit * Math.abs(owner);
    const { x, y } = view.cells[cell];
    return svgElement("rect", {
      x: x - side / 2,
      y: y + 0.33 * view.unit - side / 2,
      width: side,
      height: side,
      fill: view.colours[owner > 0 ? 0 : 1][1],
      stroke: "#888",
      "stroke-width": 0.7,
    });
  });
  const badges = best.map(({ cell }, rank) => {
    const badge = svgElement("g", {});
    if (cell === null) return badge;
    const { x, y } = view.cells[cell];
    badge.append(
      svgElement("circle", { cx: x, cy: y, r: 0.22 * view.unit, fill: "#f0e442", stroke: "#1c1c1c" }),
      svgElement("text", { x, y, dy: ".35em", "text-anchor": "middle", "font-size": 0.3 * view.unit }, rank + 1),
    );
    return badge;
  });
  byId("insights").replaceChildren(...squares, ...badges.reverse());
}
