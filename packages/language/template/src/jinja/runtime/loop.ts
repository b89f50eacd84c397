import { after, type Eventually, filterInTurn, firstResult } from '../eventually.ts';
import { fail } from '../faults.ts';
import { Output } from '../output.ts';
import type { ForLoop } from '../syntax/tree.ts';
import { same } from '../values/comparison.ts';
import { itemsOf } from '../values/conversion.ts';
import { type Item, type Keywords, TemplateObject, truth } from '../values/item.ts';
import { type BuiltinTable, bind, builtinsOf, methodOf, REQUIRED } from '../values/signature.ts';
import { undefinedBecause } from '../values/undefined.ts';
import { assign } from './assign.ts';
import { evaluate } from './evaluate.ts';
import { capturedText, type Frame, type Jump } from './frame.ts';

/** The `loop` variable. */
class Loop extends TemplateObject {
  readonly type = 'jinja2.runtime.LoopContext';
  position = -1;
  lastSeen: Item[] | undefined;

  constructor(
    private readonly node: ForLoop,
    private readonly frame: Frame,
    private readonly items: readonly Item[],
    private readonly depth: number,
  ) {
    super();
  }

  override attribute(name: string): Item | undefined {
    const { position } = this;
    const { length } = this.items;
    switch (name) {
      case 'index':
        return position + 1;
      case 'index0':
        return position;
      case 'revindex':
        return length - position;
      case 'revindex0':
        return length - position - 1;
      case 'first':
        return position === 0;
      case 'last':
        return position === length - 1;
      case 'length':
        return length;
      case 'depth':
        return this.depth + 1;
      case 'depth0':
        return this.depth;
      case 'previtem':
        return this.neighbour(position - 1, 'previous');
      case 'nextitem':
        return this.neighbour(position + 1, 'next');
      default:
        return methodOf(LOOP_METHODS, this, name);
    }
  }

  override size(): number {
    return this.items.length;
  }

  override call(args: readonly Item[], keywords: Keywords): Eventually<Item> {
    if (!this.node.recursive) fail("The loop must have the 'recursive' marker to be called recursively.");
    const { iterable = null } = bind('loop', { iterable: REQUIRED }, args, keywords);
    const inner = this.frame.inner(new Output(this.frame.render.masks));
    const done = inner.render.within(inner.file.template, () => iterate(this.node, inner, iterable, this.depth + 1));
    return after(done, () => capturedText(inner));
  }

  override toString(): string {
    return `<LoopContext ${this.position + 1}/${this.items.length}>`;
  }

  private neighbour(position: number, which: string): Item {
    const item = this.items[position];
    return item === undefined ? undefinedBecause(this.frame.lenient, `there is no ${which} item`) : item;
  }
}

const method = builtinsOf<Loop>();

const LOOP_METHODS: BuiltinTable<Loop> = {
  cycle: method({ '*': [] }, (loop, { '*': items }) =>
    items.length > 0 ? (items[loop.position % items.length] as Item) : fail('no items for cycling given'),
  ),
  changed: method({ '*': [] }, (loop, { '*': items }) => {
    const changed = loop.lastSeen === undefined || !same(loop.lastSeen, items);
    loop.lastSeen = items;
    return changed;
  }),
};

/** Each turn has variables of its own, so an assignment does not reach the next. */
function turn(node: ForLoop, frame: Frame, item: Item): Frame {
  frame.render.line = node.line;
  frame.render.budget.step();
  const inner = frame.inner();
  assign(node.target, item, inner);
  return inner;
}

function iterate(node: ForLoop, frame: Frame, iterable: Item, depth: number): Eventually<Jump> {
  const { condition } = node;
  frame.render.line = node.line;
  const all = itemsOf(iterable);
  const kept = condition
    ? filterInTurn(all, (item) => after(evaluate(condition, turn(node, frame, item)), truth))
    : all;
  return after(kept, (items) => {
    // As in Jinja, `else` runs unless a turn reaches its end, so also when every turn is cut short.
    let completed = false;
    const endTurn = (jump: Jump): Jump => {
      completed ||= jump === undefined;
      return jump === 'break' ? jump : undefined;
    };
    const loop = new Loop(node, frame, items, depth);
    const stopped = firstResult(items, (item, position) => {
      const inner = turn(node, frame, item);
      loop.position = position;
      inner.scope.names.set('loop', loop);
      return after(inner.run(node.body), endTurn);
    });
    return after(stopped, () => (completed ? undefined : frame.inner().run(node.otherwise)));
  });
}

export function runLoop(node: ForLoop, frame: Frame): Eventually<Jump> {
  const letters = (item: Item): Eventually<Item> =>
    typeof item === 'string' ? frame.render.operate('for', [item], ([text = null]) => [...itemsOf(text)]) : item;
  return after(after(evaluate(node.items, frame), letters), (iterable) => iterate(node, frame, iterable, 0));
}
