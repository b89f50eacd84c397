/** As Python's `str.center`, which puts an odd space on the left only if the width is odd too. */
export function centred(text: string, width: number): string {
  const spare = width - text.length;
  return (' '.repeat(Math.floor(spare / 2) + (spare & width & 1)) + text).padEnd(width);
}
