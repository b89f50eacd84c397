import { didYouMean } from '@saltern/values';
import { findBuiltin, runnerOf } from '../builtins/index.ts';
import type { Eventually } from '../eventually.ts';
import type { Output } from '../output.ts';
import type { Body, Requirement } from '../syntax/tree.ts';
import type { Loaded } from '../template.ts';
import { itemOf } from '../values/access.ts';
import { type CallSite, type Item, type Keywords, Markup } from '../values/item.ts';
import type { Lineage } from '../values/module.ts';
import type { Scope, Visible } from '../values/scope.ts';
import { Undefined } from '../values/undefined.ts';
import type { Layout } from './layout.ts';
import type { Render } from './render.ts';

/** How a body ended, if not by reaching its end. */
export type Jump = 'break' | 'continue' | undefined;

/** A part of a template, compiled. It holds nothing of a render, and so serves all. */
export type Code<T> = (frame: Frame) => Eventually<T>;

/** Loops and macros are given the compiler of statements, which imports them. */
export type CompileBody = (body: Body, layout: Layout | undefined) => Code<Jump>;

/** Runs the body of a file or a block. Imports and blocks come back to it through their frame. */
export type Execute = (body: Body, frame: Frame) => Eventually<Jump>;

export const nothing = (): undefined => undefined;

const NO_VALUES: (Item | undefined)[] = [];

/** Where a statement runs: its file, its variables and what it writes to. */
export class Frame implements CallSite, Visible {
  /** Otherwise a loop uses the frame again for its next turn. */
  isKept = false;

  constructor(
    readonly render: Render,
    readonly file: Loaded,
    readonly lineage: Lineage,
    /** The variables at the top level of the file or block. */
    readonly scope: Scope,
    readonly output: Output,
    readonly execute: Execute,
    readonly autoescape = file.program.options.autoescape,
    readonly outer: Frame | undefined = undefined,
    private readonly layout: Layout | undefined = undefined,
    readonly values = NO_VALUES,
  ) {}

  /** A frame whose assignments are its own. */
  inner(layout: Layout, output = this.output, autoescape = this.autoescape): Frame {
    const { render, file, lineage, scope, execute } = this;
    const values = new Array(layout.slots.size);
    return new Frame(render, file, lineage, scope, output, execute, autoescape, this, layout, values);
  }

  writingTo(output: Output): Frame {
    const { render, file, lineage, scope, execute, autoescape, outer, layout, values } = this;
    return new Frame(render, file, lineage, scope, output, execute, autoescape, outer, layout, values);
  }

  /** For whatever may read the frame's variables after its body has ended. */
  kept(): this {
    for (let frame: Frame | undefined = this; frame && !frame.isKept; frame = frame.outer) frame.isKept = true;
    return this;
  }

  get lenient(): boolean {
    return this.render.lenient;
  }

  get newline(): string {
    return this.file.program.options.newline_sequence;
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
    return runnerOf(kind, name)(operand, args, keywords, this);
  }

  find(name: string): Item | undefined {
    const slot = this.layout?.slots.get(name);
    const found = slot === undefined ? undefined : this.values[slot];
    return found === undefined ? (this.outer ?? this.scope).find(name) : found;
  }

  snapshot(): Map<string, Item> {
    const names = (this.outer ?? this.scope).snapshot();
    for (const [name, slot] of this.layout?.slots ?? []) {
      const item = this.values[slot];
      if (item !== undefined) names.set(name, item);
    }
    return names;
  }

  variable(name: string): Item {
    const found = this.find(name);
    return found === undefined ? this.missing(name) : found;
  }

  missing(name: string): Undefined {
    this.kept();
    return new Undefined(this.lenient, () => ({
      message: `'${name}' is undefined`,
      hint: didYouMean(name, this.snapshot().keys()),
    }));
  }
}

/** What a macro, a block or a recursive loop wrote, as the value of its call. */
export function capturedText({ render, output, autoescape }: Frame): Item {
  render.captured = output;
  return autoescape ? new Markup(output.asValue()) : output.asValue();
}
