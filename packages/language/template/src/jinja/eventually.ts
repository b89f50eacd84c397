/** A result that is a promise only if something really had to wait, so that all else runs without suspending. */
export type Eventually<T> = T | Promise<T>;

export function after<T, R>(value: Eventually<T>, next: (value: T) => Eventually<R>): Eventually<R> {
  return value instanceof Promise ? value.then(next) : next(value);
}

type Visit<T, R> = (item: T, index: number) => Eventually<R | undefined>;

/** Visits items in turn until a visit gives a result. Items that are appended meanwhile are visited too. */
export function firstResult<T, R>(items: readonly T[], visit: Visit<T, R>): Eventually<R | undefined> {
  for (let index = 0; index < items.length; index++) {
    const result = visit(items[index] as T, index);
    if (result !== undefined) return result instanceof Promise ? resume(items, visit, index, result) : result;
  }
  return undefined;
}

async function resume<T, R>(
  items: readonly T[],
  visit: Visit<T, R>,
  from: number,
  pending: Promise<R | undefined>,
): Promise<R | undefined> {
  let result: Eventually<R | undefined> = await pending;
  for (let index = from + 1; result === undefined && index < items.length; index++) {
    result = visit(items[index] as T, index);
    if (result instanceof Promise) result = await result;
  }
  return result;
}

export function mapInTurn<T, R>(items: readonly T[], convert: (item: T) => Eventually<R>): Eventually<R[]> {
  const results: R[] = [];
  const keep = (result: R): undefined => void results.push(result);
  const done = firstResult(items, (item) => after(convert(item), keep));
  return done === undefined ? results : done.then(() => results);
}

export function filterInTurn<T>(items: readonly T[], keeps: (item: T) => Eventually<boolean>): Eventually<T[]> {
  return after(mapInTurn(items, keeps), (verdicts) => items.filter((_, index) => verdicts[index]));
}
