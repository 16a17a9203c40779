// A game under study: its record, the variations tried in it, and the position that is shown.
// Line 0 is the game as it was played. Every line holds all its moves from the start.

export const PERSON = "person";

export function sharedLength(first, second) {
  const length = first.findIndex((move, index) => move !== second[index]);
  return length < 0 ? first.length : length;
}

const startsWith = (moves, prefix) => sharedLength(prefix, moves) === prefix.length;

export class Game {
  constructor({ record, id = null, variations = [], seats = [], line = 0, step = record.moves.length }) {
    Object.assign(this, { record, id, variations, seats, line, step });
  }

  // Each has `moves`, and the `seats` that were to act before each and after the last.
  get lines() {
    return [{ moves: this.record.moves, seats: this.seats }, ...this.variations];
  }

  get moves() {
    return this.lines[this.line].moves;
  }

  get atEnd() {
    return this.line === 0 && this.step === this.record.moves.length;
  }

  get unfinished() {
    return !this.record.result && this.record.moves.length > 0;
  }

  // What the server needs to find the position that is shown.
  get place() {
    return { record: this.record, variation: this.line ? this.moves : null, step: this.step };
  }

  branchOf(line) {
    return sharedLength(this.lines[line].moves, this.record.moves);
  }

  goTo(step, line = this.line) {
    this.step = Math.max(0, Math.min(step, this.lines[line].moves.length));
    this.line = this.step <= this.branchOf(line) ? 0 : line;
  }

  // Shows a line after `step` of its moves, and adds it as a variation if it is new.
  explore(moves, step = moves.length) {
    if (!startsWith(this.moves, moves)) {
      if (!this.lines.some((line) => startsWith(line.moves, moves))) {
        const others = this.variations.filter((line) => !startsWith(moves, line.moves));
        this.variations = [...others, { moves, seats: [] }];
      }
      this.line = this.lines.findIndex((line) => startsWith(line.moves, moves));
    }
    this.goTo(step);
  }

  // Changes the game itself. Moves that are taken back stay, as a variation.
  rewrite(fields, follow = true) {
    const [[before, ...variations], shown, step] = [this.lines, this.moves, this.step];
    this.record = { ...this.record, result: null, ...fields };
    const { moves } = this.record;
    const isNew = !variations.some((line) => startsWith(line.moves, before.moves));
    this.variations = [...variations, ...(isNew ? [before] : [])].filter((line) => !startsWith(moves, line.moves));
    this.line = 0;
    if (follow) this.goTo(moves.length);
    else this.explore(shown, step);
  }
}
