/** A statement takes only so many parameters. */
export function* slices<T>(items: readonly T[], most = 500): Generator<T[]> {
  for (let start = 0; start < items.length; start += most) yield items.slice(start, start + most);
}
