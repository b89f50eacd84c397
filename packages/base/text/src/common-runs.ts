import { append } from '@saltern/values';

/** Lines that two texts have in common, with the index at which they start in each. */
interface CommonRun {
  readonly before: number;
  readonly after: number;
  readonly length: number;
}

/** A stretch of each text that is yet to be compared. Its ends are exclusive. */
interface Gap {
  readonly before: readonly [start: number, end: number];
  readonly after: readonly [start: number, end: number];
  /** No run in a gap is longer than the one that was chosen beside it. */
  readonly longestPossible: number;
}

/** The search can take time in the cube of the lines. Past this, a gap keeps only its equal first and last lines. */
const MOST_COMPARISONS = 30_000_000;
const FEWEST_LINES_FOR_POPULARITY = 200;

/** Where each line is, but for the popular ones of a long text: those whose repeats are over 1% of it. */
function placesOfRareLines(lines: readonly string[]): Map<string, number[]> {
  const places = new Map<string, number[]>();
  for (const [at, line] of lines.entries()) {
    append(places, line, at);
  }
  if (lines.length < FEWEST_LINES_FOR_POPULARITY) return places;
  return new Map([...places].filter(([, found]) => found.length - 1 <= lines.length / 100));
}

class RunFinder {
  /** For each old line, its places in the new text. Equal lines share one list, so lists are compared, not texts. */
  readonly #oldLines: (readonly number[] | undefined)[];
  readonly #newLines: (readonly number[] | undefined)[];
  #comparisons = 0;

  constructor(
    private readonly before: readonly string[],
    private readonly after: readonly string[],
  ) {
    const places = placesOfRareLines(after);
    this.#oldLines = before.map((line) => places.get(line));
    this.#newLines = after.map((line) => places.get(line));
  }

  get isSpent(): boolean {
    return this.#comparisons > MOST_COMPARISONS;
  }

  /** Of several as long, the first in the old text, and then in the new. Empty, at the gap's start, if there is none. */
  longestOfRareLines({ before: [oldStart, oldEnd], after: [newStart, newEnd], longestPossible }: Gap): CommonRun {
    const pairs = (old: number, now: number): boolean =>
      this.#oldLines[old] !== undefined && this.#oldLines[old] === this.#newLines[now];
    let best: CommonRun = { before: oldStart, after: newStart, length: 0 };
    for (let old = oldStart; old < oldEnd && best.length < longestPossible && !this.isSpent; old++) {
      const places = this.#oldLines[old] ?? [];
      this.#comparisons += 1 + places.length;
      for (const now of places) {
        const isWithinRun = old > oldStart && now > newStart && pairs(old - 1, now - 1);
        if (now < newStart || now >= newEnd || isWithinRun) continue;
        let length = 1;
        while (old + length < oldEnd && now + length < newEnd && pairs(old + length, now + length)) length++;
        this.#comparisons += length;
        if (length > best.length) best = { before: old, after: now, length };
      }
    }
    return best;
  }

  /** The run with the equal lines on both its sides, popular or not. */
  widened(run: CommonRun, { before: [oldStart, oldEnd], after: [newStart, newEnd] }: Gap): CommonRun {
    const isEqualAt = (offset: number): boolean => this.before[run.before + offset] === this.after[run.after + offset];
    const roomAbove = Math.min(run.before - oldStart, run.after - newStart);
    const roomBelow = Math.min(oldEnd - run.before, newEnd - run.after);
    let [above, below] = [0, run.length];
    while (above < roomAbove && isEqualAt(-above - 1)) above++;
    while (below < roomBelow && isEqualAt(below)) below++;
    return { before: run.before - above, after: run.after - above, length: above + below };
  }

  equalEnds(gap: Gap): CommonRun[] {
    const head = this.widened({ before: gap.before[0], after: gap.after[0], length: 0 }, gap);
    const rest = gapBelow(head, gap, 0);
    return [head, this.widened({ before: gap.before[1], after: gap.after[1], length: 0 }, rest)];
  }
}

function gapAbove(run: CommonRun, { before, after }: Gap, longestPossible: number): Gap {
  return { before: [before[0], run.before], after: [after[0], run.after], longestPossible };
}

function gapBelow(run: CommonRun, { before, after }: Gap, longestPossible: number): Gap {
  return { before: [run.before + run.length, before[1]], after: [run.after + run.length, after[1]], longestPossible };
}

/**
 * The lines that a diff leaves alone, in order, chosen as Python's difflib documents it, since Salt prints its diffs:
 * the longest common run first, then the same on either side of that. The diff is not always the shortest.
 */
export function commonRuns(before: readonly string[], after: readonly string[]): CommonRun[] {
  const finder = new RunFinder(before, after);
  const runs: CommonRun[] = [];
  const gaps: Gap[] = [{ before: [0, before.length], after: [0, after.length], longestPossible: after.length }];
  for (const gap of gaps) {
    if (finder.isSpent) {
      runs.push(...finder.equalEnds(gap));
      continue;
    }
    const core = finder.longestOfRareLines(gap);
    const run = finder.widened(core, gap);
    if (run.length === 0 && !finder.isSpent) continue;
    runs.push(run);
    gaps.push(gapAbove(run, gap, core.length), gapBelow(run, gap, core.length));
  }
  return runs.filter(({ length }) => length > 0).sort((one, other) => one.before - other.before);
}
