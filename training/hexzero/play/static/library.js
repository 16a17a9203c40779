// Every game is kept by the server, so that it outlives the browser's tab and the server's port.
// A change is stored under a new id and then replaces the old one, so two tabs never overwrite each other.
// Until the server has it, it waits in the browser's own storage.

import { byId, counted, element, refill } from "./dom.js";
import { Game } from "./game.js";
import { ask } from "./requests.js";

const [WAITING, SHOWN] = ["hexzero.waiting.", "hexzero.shown"];
const entries = new Map();
const waiting = new Map();
let sending = Promise.resolve();
let lastTime = 0;

// A browser may refuse storage, or have none left. The server's copy is then the only one.
function withStorage(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

const newestFirst = () => [...entries.values()].sort((first, second) => second.id.localeCompare(first.id));

function add(entry) {
  entry.replaces.forEach((id) => entries.delete(id));
  entries.set(entry.id, entry);
}

function stopWaiting(id) {
  waiting.delete(id);
  withStorage(() => localStorage.removeItem(WAITING + id));
}

export function sendWaiting() {
  sending = sending.then(async () => {
    try {
      for (const entry of waiting.values()) {
        await ask("keep", entry);
        stopWaiting(entry.id);
      }
      byId("unkept").hidden = true;
    } catch (error) {
      byId("unkept").textContent = `For now, only this browser holds your latest moves. ${error.message}`;
      byId("unkept").hidden = false;
    }
  });
}

export async function readLibrary() {
  withStorage(() => {
    for (const [key, text] of Object.entries(localStorage)) {
      if (key.startsWith(WAITING)) waiting.set(key.slice(WAITING.length), JSON.parse(text));
    }
  });
  [...(await ask("kept")).games, ...waiting.values()].forEach(add);
  sendWaiting();
}

// `launch` stands for the command that started the server.
export function keep(game, launch) {
  if (!game.record.moves.length && !game.variations.length) return;
  const replaces = game.id ? [game.id, ...(waiting.get(game.id)?.replaces ?? [])] : [];
  lastTime = Math.max(lastTime + 1, Date.now());
  game.id = `${lastTime}-${crypto.getRandomValues(new Uint32Array(1))[0]}`;
  const entry = structuredClone({ ...game.record, id: game.id, variations: game.variations, launch, replaces });
  withStorage(() => localStorage.setItem(WAITING + entry.id, JSON.stringify(entry)));
  replaces.forEach(stopWaiting);
  waiting.set(entry.id, entry);
  add(entry);
  sendWaiting();
}

function gameOf({ id, variations, launch, replaces, ...record }) {
  return new Game(structuredClone({ record, id, variations }));
}

export const rememberShown = (game) => withStorage(() => sessionStorage.setItem(SHOWN, JSON.stringify(game)));

// This tab's game, or else the one that was last played under the same command, if it is unfinished.
export function gameToResume(launch) {
  const shown = withStorage(() => JSON.parse(sessionStorage.getItem(SHOWN)));
  if (shown) return new Game(shown);
  const latest = newestFirst().find((entry) => entry.launch === launch);
  return latest && !latest.result ? gameOf(latest) : null;
}

export function showLibrary(shown, games, open) {
  const others = newestFirst().filter(({ id }) => id !== shown.id);
  const buttons = others.map((entry) => {
    const when = new Date(parseInt(entry.id)).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const title = games[entry.game]?.title ?? `${entry.game} (needs its --import)`;
    return element(
      "button",
      { name: entry.id, ariaDisabled: !games[entry.game], onclick: () => open(gameOf(entry)) },
      element("b", {}, `${title}, ${entry.result ? "finished" : "unfinished"}`),
      element("span", {}, `${entry.players.filter(Boolean).join(" against ")}`),
      element("span", {}, `${counted(entry.moves.length, "move")}, ${when}`),
    );
  });
  refill(byId("kept"), buttons);
  byId("library").hidden = !entries.size || (!others.length && byId("unkept").hidden);
}
