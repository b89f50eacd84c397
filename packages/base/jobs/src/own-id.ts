/** A text with the minion's own id made general, so that minions that differ only in it fall into one group. */
export const withoutId = (text: string, minion: string): string =>
  text.replaceAll(minion, (_, start: number) => {
    const end = start + minion.length;
    const [before, after] = [text.slice(Math.max(0, start - 2), start), text.slice(end, end + 2)];
    // A pattern with the id in it would take a millisecond to compile for each minion.
    return /[\p{L}\p{N}]$/u.test(before) || /^[\p{L}\p{N}]/u.test(after) ? minion : '<id>';
  });
