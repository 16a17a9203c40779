// The board, and the clicks or keys that spell out a move. The server says which clicks make which move.

import { byId, element, parseSvg, refill, svgElement, swatch } from "./dom.js";

const [MIN_TEXT_PIXELS, FINGER_PIXELS] = [12, 44];
const DOUBLE_TAP_MILLISECONDS = 400;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// The cells' elements outlive each redraw, and so the focus does.
const layers = Object.fromEntries(["picture", "rings", "insights", "targets"].map((id) => [id, svgElement("g", { id })]));
const frame = svgElement("svg", { "font-family": "sans-serif", "stroke-linecap": "round" }, ...Object.values(layers));
byId("board").append(frame);

let view, legal, handlers, outline;
let [tool, chosen, cursor, locked] = ["", [], 0, false];
let lastPlayed = { cell: null, time: 0 };

export const lockBoard = () => (locked = true);
export const showInsights = (shapes) => layers.insights.replaceChildren(...shapes);
export const focusBoard = () => layers.targets.children[cursor]?.focus({ preventScroll: true });

// `newHandlers` has play(move), explain(tool, cells), and `idle`, which says why nothing can be played.
export function showBoard(newView, newHandlers) {
  const samePosition = newView.picture === view?.picture && !newHandlers.idle;
  [view, handlers, locked] = [newView, newHandlers, false];
  legal = handlers.idle ? [] : view.legal;
  if (!samePosition || !following(chosen).length) chosen = [];
  if (tools().length && !tools().includes(tool)) [tool] = tools();

  const picture = parseSvg(view.picture);
  frame.setAttribute("viewBox", picture.getAttribute("viewBox"));
  layers.picture.replaceChildren(...picture.children);
  layers.insights.replaceChildren();
  const { width, height } = frame.viewBox.baseVal;
  frame.style.setProperty("--across", width / (2 * view.radius));
  frame.style.setProperty("--down", height / (2 * view.radius));
  document.body.style.setProperty("--mark", view.markColour);
  if (outline !== (outline = JSON.stringify(view.cells))) makeTargets();
  fit();
  draw();
  if (view.lastCell !== null) reveal(view.lastCell);
}

function makeTargets() {
  const hadFocus = layers.targets.contains(document.activeElement);
  layers.targets.replaceChildren(
    ...view.cells.map(({ name, corners }, cell) => {
      const attributes = { points: corners.join(" "), class: "target", role: "button", "aria-label": name, tabindex: -1 };
      const target = svgElement("polygon", attributes, svgElement("title", {}, name));
      target.onclick = () => choose(cell);
      target.onkeydown = (event) => press(event, cell);
      return target;
    }),
  );
  cursor = Math.floor(view.cells.length / 2);
  if (hadFocus) focusBoard();
}

// Text keeps a readable size, however small the board is drawn.
function fit() {
  const scale = frame.getScreenCTM()?.a;
  if (!view || !scale) return;
  for (const text of frame.querySelectorAll("text")) {
    text.style.fontSize = `${Math.max(text.getAttribute("font-size"), MIN_TEXT_PIXELS / scale)}px`;
  }
  byId("zoom").hidden = 2 * view.radius * scale >= FINGER_PIXELS && byId("zoom").ariaPressed === "false";
}

// Scrolls a board that is wider than the screen, and never the page.
function reveal(cell) {
  const [box, visible] = [layers.targets.children[cell], byId("board")].map((shown) => shown.getBoundingClientRect());
  if (box.left < visible.left || box.right > visible.right) {
    byId("board").scrollLeft += box.left - visible.left - (visible.width - box.width) / 2;
  }
}

const tools = () => [...new Set(legal.map((move) => move.tool).filter(Boolean))];
const following = (cells) =>
  legal.filter(
    (move) =>
      move.clicks.length &&
      (!move.tool || move.tool === tool) &&
      cells.every((cell, index) => move.clicks[index]?.includes(cell)),
  );

function say(text, isRefusal = false) {
  byId("prompt").textContent = text;
  byId("prompt").classList.toggle("refusal", isRefusal);
}

function play(move) {
  chosen = [];
  handlers.play(move);
}

async function choose(cell) {
  if (locked || (cell === lastPlayed.cell && performance.now() - lastPlayed.time < DOUBLE_TAP_MILLISECONDS)) return;
  if (handlers.idle) return say(handlers.idle, true);
  cursor = cell;
  const cells = [...chosen, cell];
  const moves = following(cells);
  if (moves.length === 1 && moves[0].clicks.length === cells.length) {
    lastPlayed = { cell, time: performance.now() };
    play(moves[0].move);
  } else if (moves.length || chosen.includes(cell)) {
    chosen = moves.length ? cells : chosen.slice(0, chosen.indexOf(cell));
    draw();
  } else {
    const [asked, held] = [view, chosen];
    say("Nothing was played.", true);
    const reason = await handlers.explain(tool, cells);
    if (reason && asked === view && held === chosen) say(`Nothing was played: ${reason}.`, true);
  }
}

function letGo() {
  if (!chosen.length) return;
  cursor = chosen[0];
  chosen = [];
  draw();
}

function press(event, cell) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (event.key in DIRECTIONS) {
    moveCursor(neighbour(cell, DIRECTIONS[event.key]), true);
  } else if (event.key === "Enter" || event.key === " ") {
    if (!event.repeat) choose(cell);
  } else return;
  event.preventDefault();
}

function nearest(cells, from, cost) {
  const costs = cells.map((cell) => cost(view.cells[cell].x - view.cells[from].x, view.cells[cell].y - view.cells[from].y));
  const least = Math.min(...costs);
  return least < Infinity ? cells[costs.indexOf(least)] : from;
}

// Left and right keep to a row. Up and down lean to the middle, so that they do not drift.
function neighbour(cell, [right, down]) {
  const { x, width } = frame.viewBox.baseVal;
  const lean = 0.01 * Math.sign(view.cells[cell].x - x - width / 2);
  return nearest([...view.cells.keys()], cell, (dx, dy) => {
    const [along, across] = [dx * right + dy * down, Math.abs(dx * down + dy * right)];
    const inReach = along > 1 && (down || across < 1.2 * view.radius);
    return inReach ? along + across + lean * dx : Infinity;
  });
}

function moveCursor(cell, withFocus) {
  cursor = cell;
  for (const [index, target] of [...layers.targets.children].entries()) {
    target.setAttribute("tabindex", index === cell ? 0 : -1);
  }
  if (withFocus) {
    focusBoard();
    reveal(cell);
  }
}

function draw() {
  const open = following(chosen);
  const next = new Set(open.flatMap((move) => move.clicks[chosen.length] ?? []));
  const ring = (cell, className) => {
    const circle = { cx: view.cells[cell].x, cy: view.cells[cell].y, r: 0.86 * view.radius };
    return svgElement("g", { class: className }, svgElement("circle", circle), svgElement("circle", circle));
  };
  layers.rings.replaceChildren(...[...next].map((cell) => ring(cell, "hint")), ...chosen.map((cell) => ring(cell, "chosen")));
  for (const [cell, target] of [...layers.targets.children].entries()) {
    target.classList.toggle("open", next.has(cell));
    target.setAttribute("aria-pressed", chosen.includes(cell));
  }
  moveCursor(nearest([...next], cursor, Math.hypot), layers.targets.contains(document.activeElement));

  const pick = (name) => {
    [tool, chosen] = [name, []];
    draw();
  };
  const toolButton = (name) => {
    const dot = view.toolColours[name] ? [swatch(view.toolColours[name])] : [];
    return element("button", { name, ariaPressed: name === tool, onclick: () => pick(name) }, ...dot, name);
  };
  // Moves with no cell, and those that the clicks so far do not tell apart.
  const unclicked = (chosen.length ? open : legal).filter((move) => move.clicks.length === chosen.length);
  const moveButton = ({ move }) => element("button", { name: move, onclick: () => locked || play(move) }, move);
  const release = chosen.length ? [element("button", { name: "let go", onclick: letGo }, "Let go")] : [];
  refill(byId("tools"), [...tools().map(toolButton), ...unclicked.map(moveButton), ...release], focusBoard);
  const onlyButtons = unclicked.length && !next.size && !tools().length;
  const prompt = onlyButtons ? `Press ${unclicked.map(({ move }) => move).join(" or ")}.` : view.prompts[chosen.length];
  say(legal.length ? (prompt ?? "") : "");
}

// After a click, the arrow keys should still step through the game.
frame.onmousedown = (event) => {
  event.preventDefault();
  document.activeElement.blur();
};
byId("zoom").onclick = () => {
  byId("zoom").ariaPressed = byId("board").classList.toggle("zoomed");
  fit();
  reveal(view.lastCell ?? cursor);
};
addEventListener("keydown", (event) => event.key === "Escape" && letGo());
new ResizeObserver(() => requestAnimationFrame(fit)).observe(byId("board"));
