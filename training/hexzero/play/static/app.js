// The page holds the game as a record, and sends it whole with every request.

import { clearAnalysis, showAnalysis } from "./analysis.js";
import { element, showBoard } from "./board.js";

const byId = (id) => document.getElementById(id);
const PERSON = "person";
const MAX_FILE_BYTES = 200_000;

const { games, first } = await (await fetch("/api/setup")).json();
let view, record, opponent, mySeat;
let latest = 0; // answers to any earlier request are dropped

async function ask(question, fields) {
  const body = JSON.stringify({ record, opponent, seat: 1 - mySeat, ...fields });
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(`/api/${question}`, { method: "POST", headers, body });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function complain(error) {
  Object.assign(byId("error"), { textContent: error.message, hidden: false });
}

const isMine = (seat) => opponent === PERSON || seat === mySeat;
const myTurn = () => !record.result && isMine(view.seats.at(-1));
const lastOwnStep = () => view.seats.slice(0, -1).findLastIndex(isMine);

// `adopt` changes who is playing, once the server has accepted the new game.
async function update(question, fields, adopt = () => {}) {
  const ticket = ++latest;
  byId("error").hidden = true;
  document.body.ariaBusy = true;
  if (view) showBoard(view, [], play);
  try {
    for (let answer = await ask(question, fields); ticket === latest; answer = await ask("reply")) {
      [view, record] = [answer, JSON.parse(answer.line)];
      adopt();
      if (record.result || myTurn()) break;
      show();
    }
  } catch (error) {
    if (ticket === latest) complain(error);
  }
  if (ticket !== latest) return;
  document.body.ariaBusy = false;
  if (view) {
    show();
    analyse();
  }
}

function show() {
  const game = games[record.game];
  const [name] = view.colours[view.seats.at(-1)];
  const turn = opponent === PERSON ? `${name} to move` : `Your move, as ${name}`;
  const over = `Game over: ${view.outcome.replace(/seat (\d)/, (_, seat) => view.colours[seat][0])}`;
  byId("status").textContent = record.result ? over : myTurn() ? turn : `${opponent} is thinking…`;
  showBoard(view, myTurn() ? view.legal : [], play);
  byId("undo").disabled = lastOwnStep() < 0 && !record.result;
  byId("resign").disabled = byId("draw").disabled = !myTurn();
  byId("draw").hidden = !game.drawByAgreement;
  byId("players").textContent = record.players.filter(Boolean).join(" against ");
  byId("moves").textContent = record.moves.join(" ");
  const paragraphs = [`${game.title} (${game.credit})`, ...game.rules];
  byId("rules").replaceChildren(...paragraphs.map((textContent) => element("p", { textContent })));
}

async function analyse() {
  clearAnalysis();
  if (!byId("analysis").open) return;
  const ticket = latest;
  try {
    const analysis = await ask("analyse");
    if (ticket === latest && byId("analysis").open) showAnalysis(view, analysis);
  } catch (error) {
    complain(error);
  }
}

const change = (fields) => update("view", { record: { ...record, result: null, ...fields } });
const play = (move) => change({ moves: [...record.moves, move] });

function showChoices(options = {}) {
  const game = games[byId("game").value];
  byId("opponent").replaceChildren(
    ...game.opponents.map((name) => new Option(name)),
    new Option("another person", PERSON),
  );
  byId("options").replaceChildren(
    ...Object.entries(game.options).map(([name, option]) => {
      const value = options[name] ?? option.default;
      const input =
        "low" in option
          ? { type: "number", min: option.low, max: option.high, value: value ?? "", placeholder: "automatic" }
          : { type: "checkbox", checked: value };
      const label = element("label", { textContent: name.replaceAll("_", " ") });
      label.append(element("input", { name, ...input }));
      return label;
    }),
  );
}

function start() {
  const inputs = [...byId("options").querySelectorAll("input")].filter((input) => input.value);
  const valueOf = (input) => (input.type === "checkbox" ? input.checked : input.valueAsNumber);
  const options = Object.fromEntries(inputs.map((input) => [input.name, valueOf(input)]));
  const chosen = [byId("opponent").value, Number(byId("seat").value)];
  const players = chosen[1] ? [chosen[0], PERSON] : [PERSON, chosen[0]];
  const fields = { record: { game: byId("game").value, options, players, moves: [] }, seat: 0 };
  update("view", fields, () => ([opponent, mySeat] = chosen));
}

byId("game").onchange = () => showChoices();
byId("setup").onsubmit = (event) => {
  event.preventDefault();
  start();
  scrollTo(0, 0);
};
byId("analysis").ontoggle = analyse;
byId("undo").onclick = () => {
  const endedEarly = record.result && record.result.reason !== "rules";
  change(endedEarly ? {} : { moves: record.moves.slice(0, Math.max(0, lastOwnStep())) });
};
byId("resign").onclick = () => change({ result: { winner: 1 - view.seats.at(-1), reason: "resignation" } });
byId("draw").onclick = async () => {
  const ticket = latest;
  try {
    const accepted = opponent === PERSON ? confirm("Do both players agree to a draw?") : (await ask("draw")).accepted;
    if (!accepted) throw new Error("The draw was declined.");
    if (ticket === latest) change({ result: { winner: null, reason: "agreement" } });
  } catch (error) {
    complain(error);
  }
};
byId("save").onclick = () => {
  const href = `data:application/jsonl,${encodeURIComponent(view.line)}`;
  element("a", { href, download: `${record.game}.jsonl` }).click();
};
byId("load").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  const [file] = target.files;
  if (file.size > MAX_FILE_BYTES) complain(new Error("That file is over the page's limit of 200 kB."));
  else {
    // Whoever loads a game takes the seat to act, so that nothing moves before they have looked.
    await update("load", { text: await file.text() }, () => {
      mySeat = view.seats.at(-1);
      if (!games[record.game].opponents.includes(opponent)) opponent = PERSON;
    });
  }
  target.value = "";
};

byId("game").replaceChildren(...Object.entries(games).map(([id, game]) => new Option(game.title, id)));
byId("game").value = first.game;
showChoices(first.options);
byId("opponent").value = first.opponent;
byId("seat").value = first.seat;
start();
