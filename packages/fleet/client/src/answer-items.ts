import { CompactMapping } from '@saltern/codecs';
import { isMapping, type Value } from '@saltern/values';
import type { ResultPart } from './protocol.ts';

/** No runner has a large mapping deeper in its result. */
const DEEPEST = 3;

/** Collects an answer, and puts the parts that came ahead of a runner's result in their place. */
export class AnswerItems<Item extends object> {
  readonly all: Item[] = [];
  private readonly large = new Map<Value, CompactMapping>();

  take(item: Item | ResultPart): void {
    if ('insteadOf' in item) {
      if (!this.large.has(item.insteadOf)) this.large.set(item.insteadOf, new CompactMapping());
      this.large.get(item.insteadOf)?.setPacked(...item.entry);
    } else if ('value' in item && this.large.size > 0)
      this.all.push({ ...item, value: this.whole(item.value as Value) });
    else this.all.push(item);
  }

  private whole(value: Value, levels = DEEPEST): Value {
    if (!isMapping(value) || levels === 0) return this.large.get(value) ?? value;
    return new Map([...value].map(([key, item]) => [key, this.whole(item, levels - 1)]));
  }
}
