// How to play the game on the board.

import { byId, element, paragraphs, parseSvg } from "./dom.js";
import { ask } from "./requests.js";

let shown = null;

export async function showGuide({ game, options }, { title, credit, rules }) {
  if (shown === game) return;
  shown = game;
  byId("title").textContent = title;
  document.title = `${title} · hexzero`;
  byId("credit").textContent = credit ? `${title}: ${credit}.` : "";
  byId("rules").replaceChildren(...paragraphs(rules));
  byId("more").hidden = !rules.length;
  byId("lessons").replaceChildren();
  try {
    const { lessons, own } = await ask("lessons", { record: { game, options, moves: [] } });
    if (shown !== game) return;
    byId("more").open = !own;
    byId("lessons").replaceChildren(
      ...lessons.map(({ title, text, picture }) =>
        element("figure", {}, parseSvg(picture), element("figcaption", {}, element("h3", {}, title), text)),
      ),
    );
  } catch {
    // The rules' text stands in, until the next redraw asks again.
    byId("more").open = true;
    shown = null;
  }
}
