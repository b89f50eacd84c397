import type { Leaf } from '@saltern/overview';
import { isCollection, isMapping, str, type Value } from '@saltern/values';

const LONGEST_PATH = 300;
const LONGEST_ITEM_IN_A_LINE = 40;
/** What a leaf costs beyond its text, so that a million empty ones use up a budget too. */
const LEAF_COST = 50;
const THE_REST: Leaf = ['…', 'The rest is too long to show here.'];

export const clipped = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;

export function textOf(value: Value): string {
  if (!Array.isArray(value) || value.length === 0) return str(value);
  const items = value.map(str);
  return items.join(items.some((item) => item.length > LONGEST_ITEM_IN_A_LINE) ? '\n' : ', ');
}

/** A list of scalars is one leaf. */
export function* leavesOf(value: Value, path = ''): Generator<Leaf> {
  const isBranch = isMapping(value) ? value.size > 0 : Array.isArray(value) && value.some(isCollection);
  if (!isBranch) return yield [path, textOf(value)];
  for (const [key, item] of (value as Map<Value, Value> | Value[]).entries())
    yield* leavesOf(item, clipped(path === '' ? str(key) : `${path}:${str(key)}`, LONGEST_PATH));
}

/** How much of minions' text one answer may carry. */
export class TextBudget {
  constructor(private left = 1_000_000) {}

  text(text: string): string {
    const shown = clipped(text, Math.max(Math.floor(this.left / 2), LEAF_COST));
    this.left -= shown.length;
    return shown;
  }

  leaves(value: Value): Leaf[] {
    const shown: Leaf[] = [];
    for (const [path, text] of leavesOf(value)) {
      if (this.left <= 0) return [...shown, THE_REST];
      this.left -= path.length + LEAF_COST;
      shown.push([path, this.text(text)]);
    }
    return shown;
  }
}
