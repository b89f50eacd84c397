const LONGEST_COMPARED = 200;

/** Edits from one word to the other, where swapping two neighbours counts as one. */
function distance(from: string, to: string): number {
  let twoBack: number[] = [];
  let previous = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (let i = 1; i <= from.length; i++) {
    const row = [i];
    for (let j = 1; j <= to.length; j++) {
      const replace = (previous[j - 1] as number) + (from[i - 1] === to[j - 1] ? 0 : 1);
      const swapped = i > 1 && j > 1 && from[i - 1] === to[j - 2] && from[i - 2] === to[j - 1];
      const swap = swapped ? (twoBack[j - 2] as number) + 1 : replace;
      row.push(Math.min(replace, swap, (previous[j] as number) + 1, (row[j - 1] as number) + 1));
    }
    [twoBack, previous] = [previous, row];
  }
  return previous[to.length] as number;
}

/** The first of the known names that is the fewest edits away, and at most `mostEdits`. */
export function nearestName(typed: string, known: Iterable<string>, mostEdits: number): string | undefined {
  if (typed.length > LONGEST_COMPARED) return undefined;
  let best: string | undefined;
  let limit = mostEdits;
  for (const name of known) {
    if (name === typed || Math.abs(name.length - typed.length) > limit) continue;
    const edits = distance(typed.toLowerCase(), name.toLowerCase());
    if (edits <= limit) [best, limit] = [name, edits - 1];
  }
  return best;
}

/** `Did you mean "mode"?` when one of the known names is close enough to be what was meant. */
export function didYouMean(typed: string, known: Iterable<string>): string | undefined {
  const best = nearestName(typed, known, Math.min(3, Math.max(1, Math.floor(typed.length / 3))));
  return best === undefined ? undefined : `Did you mean "${best}"?`;
}
