// How the analysis and the review word a move's worth, and show it on a board.

import { element, svgElement } from "./dom.js";

export function percent(chance) {
  if (chance > 0 && chance < 0.01) return "<1%";
  return chance > 0.99 && chance < 1 ? ">99%" : `${Math.round(100 * chance)}%`;
}

export const points = (lead) => `${lead < -0.05 ? "−" : "+"}${Math.abs(lead).toFixed(1)}`;

// A line as buttons, each of which shows the position after its move.
export function lineButtons(name, before, line, explore) {
  const moves = [...before, ...line];
  return line.map((move, index) =>
    element(
      "button",
      { name: `${name} ${index}`, className: "move", tabIndex: index ? -1 : 0, onclick: () => explore(moves, before.length + index + 1) },
      move,
    ),
  );
}

// A badge on the last of a move's cells, and a path through the others.
export function badge(view, cells, text, className) {
  const places = cells.map((cell) => view.cells[cell]);
  if (!places.length) return svgElement("g", {});
  const { x, y } = places.at(-1);
  return svgElement(
    "g",
    { class: `badge ${className}` },
    svgElement("polyline", { points: places.map((place) => [place.x, place.y]).join(" "), "stroke-width": 0.2 * view.radius }),
    svgElement("circle", { cx: x, cy: y, r: 0.62 * view.radius }),
    svgElement("text", { x, y, dy: ".35em", "font-size": 0.88 * view.radius }, text),
  );
}
