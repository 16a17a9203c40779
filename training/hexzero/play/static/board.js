// The board, and the clicks that spell out a move. The server says which clicks make which move.

export function svgElement(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

export function element(name, properties) {
  return Object.assign(document.createElement(name), properties);
}

let tool = "";

export function showBoard(view, legal, play) {
  const picture = new DOMParser().parseFromString(view.svg, "image/svg+xml").documentElement;
  const controls = svgElement("g", {});
  picture.append(svgElement("g", { id: "insights" }), controls);
  document.getElementById("board").replaceChildren(picture);

  const tools = [...new Set(legal.map((move) => move.tool).filter(Boolean))];
  if (tools.length && !tools.includes(tool)) tool = tools[0];
  let chosen = [];

  const following = (cells) =>
    legal.filter(
      (move) =>
        move.clicks.length &&
        (!move.tool || move.tool === tool) &&
        cells.every((cell, index) => move.clicks[index]?.includes(cell)),
    );

  function click(cell) {
    // A click that continues nothing starts afresh, and one on a chosen cell lets go.
    const attempts = chosen.includes(cell) ? [] : [[...chosen, cell], [cell]];
    chosen = attempts.find((cells) => following(cells).length) ?? [];
    const complete = following(chosen).find((move) => move.clicks.length === chosen.length);
    if (complete) play(complete.move);
    else draw();
  }

  function draw() {
    const ring = (cell, className, radius) => {
      const { x, y } = view.cells[cell];
      return svgElement("circle", { cx: x, cy: y, r: radius * view.unit, class: className });
    };
    const next = new Set(following(chosen).flatMap((move) => move.clicks[chosen.length]));
    controls.replaceChildren(
      ...chosen.map((cell) => ring(cell, "chosen", 0.46)),
      ...[...next].map((cell) => ring(cell, "hint", 0.43)),
    );
    for (const cell of legal.length ? view.cells.keys() : []) {
      if (!chosen.length && !next.has(cell)) continue;
      const target = ring(cell, "target", 0.5);
      target.setAttribute("aria-label", view.cells[cell].name);
      target.setAttribute("role", "button");
      if (next.has(cell)) target.setAttribute("tabindex", 0);
      target.onclick = () => click(cell);
      target.onkeydown = (event) => event.key === "Enter" && click(cell);
      controls.append(target);
    }
    const pick = (name) => {
      [tool, chosen] = [name, []];
      draw();
    };
    document.getElementById("tools").replaceChildren(
      ...tools.map((name) =>
        element("button", { textContent: name, ariaPressed: name === tool, onclick: () => pick(name) }),
      ),
      ...legal
        .filter((move) => !move.clicks.length)
        .map(({ move }) => element("button", { textContent: move, onclick: () => play(move) })),
    );
  }
  draw();
}
