// Compiled code makes no closure as it runs: V8 would allocate for it on every call, even one that has nothing to
// wait for. So what follows a wait is in functions of its own.
import type { Eventually } from '../eventually.ts';
import type { Item } from '../values/item.ts';
import type { Code, Frame } from './frame.ts';

/** What is done with a value. */
export type Use<T, R> = (value: T, frame: Frame) => Eventually<R>;

export const once = <T, R>(pending: Promise<T>, use: Use<T, R>, frame: Frame): Promise<R> =>
  pending.then((value) => use(value, frame));

export const chain =
  <T, R>(first: Code<T>, use: Use<T, R>): Code<R> =>
  (frame) => {
    const value = first(frame);
    return value instanceof Promise ? once(value, use, frame) : use(value, frame);
  };

export type Combine<T, R> = (left: Item, right: T, frame: Frame) => Eventually<R>;

export async function onceBoth<T, R>(left: Item, right: Promise<T>, combine: Combine<T, R>, frame: Frame): Promise<R> {
  return combine(left, await right, frame);
}

/** Given a first value, computes a second and combines the two. */
export const withSecond =
  <T, R>(second: Code<T>, combine: Combine<T, R>): Use<Item, R> =>
  (left, frame) => {
    const right = second(frame);
    return right instanceof Promise ? onceBoth(left, right, combine, frame) : combine(left, right, frame);
  };

async function restOf(parts: readonly Code<Item>[], items: Item[], pending: Promise<Item>, frame: Frame) {
  items.push(await pending);
  while (items.length < parts.length) {
    const item = (parts[items.length] as Code<Item>)(frame);
    items.push(item instanceof Promise ? await item : item);
  }
  return items;
}

export const inTurn =
  (parts: readonly Code<Item>[]): Code<Item[]> =>
  (frame) => {
    const items: Item[] = new Array(parts.length);
    for (let index = 0; index < parts.length; index++) {
      const item = (parts[index] as Code<Item>)(frame);
      if (item instanceof Promise) return restOf(parts, items.slice(0, index), item, frame);
      items[index] = item;
    }
    return items;
  };
