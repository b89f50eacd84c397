import { didYouMean } from '@saltern/values';
import { applyBuiltin, findBuiltin } from '../builtins/index.ts';
import type { Eventually } from '../eventually.ts';
import type { Output } from '../output.ts';
import type { Body, Requirement } from '../syntax/tree.ts';
import type { Loaded } from '../template.ts';
import { itemOf } from '../values/access.ts';
import { type CallSite, type Item, type Keywords, Markup } from '../values/item.ts';
import type { Lineage } from '../values/module.ts';
import { Scope } from '../values/scope.ts';
import { Undefined } from '../values/undefined.ts';
import type { Render } from './render.ts';

/** How a body ended, if not by reaching its end. */
export type Jump = 'break' | 'continue' | undefined;

export const nothing = (): undefined => undefined;

/** The interpreter of statements. Loops, macros, blocks and imports come back to it through their frame. */
export type Execute = (body: Body, frame: Frame) => Eventually<Jump>;

/** Where a statement runs: its file, its variables and what it writes to. */
export class Frame implements CallSite {
  readonly lenient: boolean;

  constructor(
    readonly render: Render,
    readonly file: Loaded,
    readonly lineage: Lineage,
    readonly scope: Scope,
    readonly output: Output,
    readonly execute: Execute,
    readonly autoescape = file.program.options.autoescape,
  ) {
    this.lenient = render.lenient;
  }

  /** A frame whose assignments are its own. */
  inner(output = this.output, autoescape = this.autoescape): Frame {
    return new Frame(this.render, this.file, this.lineage, new Scope(this.scope), output, this.execute, autoescape);
  }

  get newline(): string {
    return this.file.program.options.newline_sequence;
  }

  run(body: Body): Eventually<Jump> {
    return this.execute(body, this);
  }

  topVariables(): Map<string, Item> {
    return this.lineage.variables.snapshot();
  }

  itemOf(owner: Item, key: Item): Eventually<Item> {
    return itemOf(owner, key, this.lenient);
  }

  hasBuiltin(kind: Requirement['kind'], name: string): boolean {
    return findBuiltin(kind, name) !== undefined;
  }

  applyBuiltin(
    kind: Requirement['kind'],
    name: string,
    operand: Item,
    args: readonly Item[],
    keywords: Keywords,
  ): Eventually<Item> {
    return applyBuiltin(kind, name, operand, args, keywords, this);
  }

  variable(name: string): Item {
    const found = this.scope.find(name);
    if (found !== undefined) return found;
    return new Undefined(this.lenient, () => ({
      message: `'${name}' is undefined`,
      hint: didYouMean(name, this.scope.snapshot().keys()),
    }));
  }
}

/** What a macro, a block or a recursive loop wrote, as the value of its call. */
export function capturedText({ render, output, autoescape }: Frame): Item {
  render.captured = output;
  return autoescape ? new Markup(output.asValue()) : output.asValue();
}
