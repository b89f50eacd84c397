/** A cut moves this far to fall between lines, where it cannot split a secret and so keep it from being redacted. */
const LONGEST_LINE = 4096;

/** The beginning and the end of an output, around a note that the rest is missing. */
export function withGap(head: string, tail: string): string {
  const headEnd = head.lastIndexOf('\n');
  const tailStart = tail.indexOf('\n');
  return [
    headEnd >= 0 && head.length - headEnd <= LONGEST_LINE ? head.slice(0, headEnd) : head,
    '[The output was too long, and its middle was dropped]',
    tailStart < LONGEST_LINE ? tail.slice(tailStart + 1) : tail,
  ].join('\n');
}

/** A copy that holds about `limitBytes` of a longer text, and does not keep the whole of it in memory. */
export function shortened(text: string, limitBytes: number): string {
  if (Buffer.byteLength(text) <= limitBytes) return text;
  const half = Math.ceil(limitBytes / 2);
  const head = Buffer.from(text.slice(0, half)).subarray(0, half);
  const tail = Buffer.from(text.slice(-half)).subarray(-half);
  return withGap(head.toString(), tail.toString());
}
