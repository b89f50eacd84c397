import { compileFunction } from 'node:vm';
import { UserError } from '@saltern/values';
import type { Body, ComparisonOperator, Expression, Statement, Target } from '../syntax/tree.ts';
import { isDictMethod } from '../values/access.ts';
import { holds } from '../values/comparison.ts';
import { type Item, TemplateObject, truth } from '../values/item.ts';
import type { Frame } from './frame.ts';
import { ARITHMETIC, COMPARISONS, ofNumbers, ofSmallIntegers } from './operators.ts';

/**
 * The first position from `from` on whose turn may write, change, fail or wait. It changes nothing itself. The last
 * item always gets its turn, so that a loop ends in the same state.
 */
export type Scan = (items: readonly Item[], from: number, frame: Frame) => number;

/** A piece of JavaScript. Only `js` makes one, of this file's own words and of numbers: never of a template's text. */
interface Source {
  readonly code: string;
}

const js = (words: TemplateStringsArray, ...parts: (Source | readonly Source[] | number)[]): Source => ({
  code: String.raw(
    words,
    ...parts.map((part) => (typeof part === 'number' ? part : [part].flat().reduce((all, { code }) => all + code, ''))),
  ),
});

/** Each gives `undefined` where it is not sure. */
const HELPERS = {
  ofNumbers,
  ofSmallIntegers,
  isSmall: (item: Item): boolean => typeof item === 'number' && (item | 0) === item,
  truthOf: (item: Item) =>
    typeof item === 'boolean' ? item : item instanceof TemplateObject ? undefined : truth(item),
  elementOf(owner: Item, key: Item): Item | undefined {
    if (typeof key === 'string') return owner instanceof Map ? owner.get(key) : undefined;
    return typeof key === 'number' && Array.isArray(owner) ? owner[key] : undefined;
  },
  compared(operator: ComparisonOperator, left: Item, right: Item, { render }: Frame): boolean | undefined {
    if ((typeof left === 'object' && left !== null) || right instanceof TemplateObject) return undefined;
    render.budget.workOn(left);
    render.budget.workOn(right);
    try {
      return holds(operator, left, right);
    } catch (error) {
      if (error instanceof UserError) return undefined;
      throw error;
    }
  },
};

/** Beyond this many steps a turn is too long for a scan to save much. */
const MOST_STEPS = 200;

/** Writes a `Scan` as JavaScript. Names and constants reach it as data, in `given`. */
export class ScanWriter {
  private readonly given: unknown[] = [];
  /** What runs once, what starts each turn, and the turn. */
  private readonly before: Source[] = [];
  private readonly start: Source[] = [];
  private readonly turn: Source[] = [];
  private readonly variables = new Map<string, Source>();

  write(target: Target, work: Body | Expression): Scan {
    this.assign(target, js`items[at]`);
    if ('kind' in work) this.turn.push(js`if (${this.truth(work)}) return at;`);
    else this.body(work);
    const { code } = js`'use strict';
      return (items, from, frame) => {
        ${this.before}
        let at = from;
        for (const last = items.length - 1; at < last; at++) { ${this.start} ${this.turn} }
        return at;
      };`;
    return compileFunction(code, ['given', ...Object.keys(HELPERS)])(this.given, ...Object.values(HELPERS));
  }

  private constant(value: unknown): Source {
    const index = this.given.push(value) - 1;
    this.before.push(js`const c${index} = given[${index}];`);
    return js`c${index}`;
  }

  /** Each turn starts with what the name means around the loop. */
  private variable(name: string): Source {
    const known = this.variables.get(name);
    if (known) return known;
    const index = this.variables.size;
    this.before.push(js`const outer${index} = frame.find(${this.constant(name)});`);
    this.start.push(js`let v${index} = outer${index};`);
    this.variables.set(name, js`v${index}`);
    return js`v${index}`;
  }

  /** Computes a value here, and ends the scan if it is unknown. */
  private step(value: Source = js`undefined`): Source {
    const name = js`t${this.turn.length}`;
    this.turn.push(js`let ${name} = ${value}; if (${name} === undefined) return at;`);
    return name;
  }

  private assign(target: Target, value: Source): void {
    if (target.kind === 'name') this.turn.push(js`${this.variable(target.name)} = ${value};`);
    else if (target.kind === 'member') this.step();
    else {
      const parts = this.step(value);
      this.turn.push(js`if (!Array.isArray(${parts}) || ${parts}.length !== ${target.targets.length}) return at;`);
      for (const [index, part] of target.targets.entries()) this.assign(part, js`${parts}[${index}]`);
    }
  }

  private body(body: Body): void {
    for (const node of body) {
      const goesOn = this.turn.length < MOST_STEPS && (node.kind === 'set' || node.kind === 'if');
      if (!goesOn) return void this.turn.push(node.kind === 'continue' ? js`continue;` : js`return at;`);
      if (node.kind === 'if') this.branches(node);
      else this.assign(node.target, this.value(node.value));
    }
  }

  private branches(node: Statement & { kind: 'if' }, index = 0): void {
    const branch = node.branches[index];
    if (!branch) return void this.body(node.otherwise);
    if (this.turn.length >= MOST_STEPS) return void this.step();
    this.turn.push(js`if (${this.truth(branch.test)}) {`);
    this.body(branch.body);
    this.turn.push(js`} else {`);
    this.branches(node, index + 1);
    this.turn.push(js`}`);
  }

  private truth(node: Expression): Source {
    return this.step(js`truthOf(${this.value(node)})`);
  }

  private value(node: Expression, depth = 0): Source {
    if (depth + this.turn.length >= MOST_STEPS) return this.step();
    const of = (part: Expression): Source => this.value(part, depth + 1);
    switch (node.kind) {
      case 'constant':
        return this.constant(node.value);
      case 'name':
        return this.step(node.name === 'loop' ? undefined : this.variable(node.name));
      case 'attribute':
        if (isDictMethod(node.name)) return this.step();
        return this.step(js`elementOf(${of(node.owner)}, ${this.constant(node.name)})`);
      case 'item':
        return this.step(js`elementOf(${of(node.owner)}, ${of(node.key)})`);
      case 'not':
        return this.step(js`!${this.step(js`truthOf(${of(node.operand)})`)}`);
      case 'and':
      case 'or': {
        const result = this.step(of(node.left));
        const isTrue = this.step(js`truthOf(${result})`);
        this.turn.push(node.kind === 'and' ? js`if (${isTrue}) {` : js`if (!${isTrue}) {`);
        this.turn.push(js`${result} = ${of(node.right)}; }`);
        return result;
      }
      case 'arithmetic': {
        const [a, b, place] = [of(node.left), of(node.right), ARITHMETIC.indexOf(node.operator)];
        return this.step(
          js`isSmall(${a}) && isSmall(${b}) ? ofSmallIntegers(${place}, ${a} | 0, ${b} | 0) : undefined`,
        );
      }
      case 'compare': {
        const [link, ...more] = node.links;
        if (!link || more.length > 0) return this.step();
        const [a, b, place] = [of(node.first), of(link[1]), COMPARISONS.indexOf(link[0])];
        return this.step(js`${place} >= 0 && typeof ${a} === 'number' && typeof ${b} === 'number'
          ? ofNumbers(${place}, ${a}, ${b}) : compared(${this.constant(link[0])}, ${a}, ${b}, frame)`);
      }
      default:
        return this.step();
    }
  }
}
