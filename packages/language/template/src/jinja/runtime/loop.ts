import { after, type Eventually } from '../eventually.ts';
import { fail } from '../faults.ts';
import { Output } from '../output.ts';
import type { Body, ForLoop } from '../syntax/tree.ts';
import { same } from '../values/comparison.ts';
import { itemsOf } from '../values/conversion.ts';
import { type Item, type Keywords, type Run, TemplateObject, truth } from '../values/item.ts';
import { type BuiltinTable, bind, builtinsOf, methodOf, REQUIRED } from '../values/signature.ts';
import { undefinedBecause } from '../values/undefined.ts';
import { type Assign, compileTarget } from './assign.ts';
import { compileExpression } from './expressions.ts';
import { type Code, type CompileBody, capturedText, type Frame, type Jump } from './frame.ts';
import { Layout } from './layout.ts';
import { chain } from './sequence.ts';
import { Sieve } from './sieve.ts';

interface Condition {
  readonly test: Code<Item>;
  readonly sieve: Sieve;
}

interface CompiledLoop {
  readonly line: number;
  readonly recursive: boolean;
  readonly layout: Layout;
  /** Absent for a single name, which has the first slot. */
  readonly assign: Assign | undefined;
  /** The target's slots come before it, and those that the body sets after it. */
  readonly loopSlot: number;
  readonly condition: Condition | undefined;
  readonly sieve: Sieve | undefined;
  readonly body: Code<Jump>;
  readonly otherwise: Code<Jump> | undefined;
}

/** One run of a loop, which is its `loop` variable too. */
class Loop extends TemplateObject {
  readonly type = 'jinja2.runtime.LoopContext';
  position = -1;
  lastSeen: Item[] | undefined;
  /** As in Jinja, `else` runs unless a turn reaches its end, so also when every turn is cut short. */
  private hasCompletedTurn = false;
  private inner: Frame | undefined;

  constructor(
    private readonly code: CompiledLoop,
    private readonly frame: Frame,
    private readonly items: readonly Item[],
    private readonly depth: number,
  ) {
    super();
  }

  run(): Eventually<Jump> {
    const pending = this.takeTurns();
    return pending ? this.resume(pending) : this.end();
  }

  /** Up to the end, a `break`, or a turn that has to wait. Items that are appended meanwhile get their turn too. */
  private takeTurns(): Promise<Jump> | undefined {
    const { code, frame, items } = this;
    while (this.position + 1 < items.length) {
      if (code.sieve) this.position = code.sieve.next(items, this.position + 1, frame) - 1;
      const inner = turn(code, frame, items[this.position + 1] as Item, this.inner);
      this.inner = inner;
      this.position++;
      inner.values[code.loopSlot] = this;
      const jump = code.body(inner);
      if (jump === undefined) this.hasCompletedTurn = true;
      else if (jump !== 'continue') return jump === 'break' ? undefined : jump;
    }
    return undefined;
  }

  private async resume(first: Promise<Jump>): Promise<Jump> {
    for (let pending: Promise<Jump> | undefined = first; pending; ) {
      const jump: Jump = await pending;
      this.hasCompletedTurn ||= jump === undefined;
      pending = jump === 'break' ? undefined : this.takeTurns();
    }
    return this.end();
  }

  private end(): Eventually<Jump> {
    return this.hasCompletedTurn ? undefined : this.code.otherwise?.(this.frame);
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
    if (!this.code.recursive) fail("The loop must have the 'recursive' marker to be called recursively.");
    const { iterable = null } = bind('loop', { iterable: REQUIRED }, args, keywords);
    const inner = this.frame.writingTo(new Output(this.frame.render.masks));
    const done = inner.render.within(inner.file.template, () => iterate(this.code, inner, iterable, this.depth + 1));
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
function turn(code: CompiledLoop, frame: Frame, item: Item, last: Frame | undefined): Frame {
  frame.render.line = code.line;
  frame.render.budget.step();
  const inner = last === undefined || last.isKept ? frame.inner(code.layout) : last;
  for (let slot = code.loopSlot + 1; slot < inner.values.length; slot++) inner.values[slot] = undefined;
  if (code.assign) code.assign(item, inner);
  else inner.values[0] = item;
  return inner;
}

/** The items that meet the loop's `if`. */
function choose(
  code: CompiledLoop,
  { test, sieve }: Condition,
  frame: Frame,
  all: readonly Item[],
): Eventually<Item[]> {
  const chosen: number[] = [];
  let inner: Frame | undefined;
  let at = -1;
  const note = (verdict: Item): void => void (truth(verdict) && chosen.push(at));
  const goOn = (): Promise<Item> | undefined => {
    while (++at < all.length) {
      at = sieve.next(all, at, frame);
      inner = turn(code, frame, all[at] as Item, inner);
      const verdict = test(inner);
      if (verdict instanceof Promise) return verdict;
      note(verdict);
    }
    return undefined;
  };
  const items = (): Item[] => chosen.map((index) => all[index]).filter((item) => item !== undefined);
  const resume = async (first: Promise<Item>): Promise<Item[]> => {
    for (let pending: Promise<Item> | undefined = first; pending; pending = goOn()) note(await pending);
    return items();
  };
  const pending = goOn();
  return pending ? resume(pending) : items();
}

function iterate(code: CompiledLoop, frame: Frame, iterable: Item, depth: number): Eventually<Jump> {
  const { condition } = code;
  frame.render.line = code.line;
  if (code.recursive) frame.kept();
  const all = itemsOf(iterable);
  if (all !== iterable) frame.render.budget.step(all.length);
  if (!condition) return new Loop(code, frame, all, depth).run();
  return after(choose(code, condition, frame, all), (items) => new Loop(code, frame, items, depth).run());
}

function compileElse(nodes: Body, layout: Layout | undefined, compileBody: CompileBody): Code<Jump> {
  const own = new Layout(layout).addBody(nodes);
  const body = compileBody(nodes, own);
  return (frame) => body(frame.inner(own));
}

const letters: Run = (inputs) => [...itemsOf(inputs[0] as Item)];

export function compileLoop(node: ForLoop, outer: Layout | undefined, compileBody: CompileBody): Code<Jump> {
  const layout = new Layout(outer);
  const assign = compileTarget(node.target, layout);
  const loopSlot = layout.slotOf('loop');
  layout.addBody(node.body);
  const mayDoNothing = node.body[0]?.kind === 'if' || node.body[0]?.kind === 'set';
  const code: CompiledLoop = {
    line: node.line,
    recursive: node.recursive,
    layout,
    assign: node.target.kind === 'name' ? undefined : assign,
    loopSlot,
    condition: node.condition && {
      test: compileExpression(node.condition, layout),
      sieve: new Sieve(node.target, node.condition),
    },
    // It would not tell whether a turn reached its end, which `else` asks.
    sieve: mayDoNothing && node.otherwise.length === 0 ? new Sieve(node.target, node.body) : undefined,
    body: compileBody(node.body, layout),
    otherwise: node.otherwise.length > 0 ? compileElse(node.otherwise, outer, compileBody) : undefined,
  };
  const start = (iterable: Item, frame: Frame): Eventually<Jump> => iterate(code, frame, iterable, 0);
  return chain(compileExpression(node.items, outer), (item, frame) => {
    if (typeof item !== 'string') return start(item, frame);
    frame.render.budget.workOn(item);
    return after(frame.render.operate('for', [item], letters), (iterable) => start(iterable, frame));
  });
}
