import { runnerOf } from '../builtins/index.ts';
import { after, type Eventually } from '../eventually.ts';
import { Output } from '../output.ts';
import type { Application, Body, Branch, Expression, Statement } from '../syntax/tree.ts';
import { escaped, textOf } from '../values/conversion.ts';
import { type Item, Markup, truth } from '../values/item.ts';
import { Module } from '../values/module.ts';
import { invoke } from '../values/signature.ts';
import { assignName, compileTarget } from './assign.ts';
import { runBlock } from './blocks.ts';
import { compileAll, compileExpression, withArguments } from './expressions.ts';
import { type Code, capturedText, type Frame, type Jump, nothing } from './frame.ts';
import { compileExtends, compileFrom, compileImport, compileInclude } from './imports.ts';
import { Layout } from './layout.ts';
import { compileLoop } from './loop.ts';
import { compileMacro } from './macro.ts';
import { chain, once, type Use } from './sequence.ts';

type Of<Kind extends Statement['kind']> = Statement & { readonly kind: Kind };

const topLevels = new WeakMap<Body, Code<Jump>>();

/** Runs the body of a file or a block. Its code lives as long as its syntax tree. */
export function execute(body: Body, frame: Frame): Eventually<Jump> {
  if (!topLevels.has(body)) topLevels.set(body, compileBody(body, undefined));
  return (topLevels.get(body) as Code<Jump>)(frame);
}

/** Each statement is compiled when it is first reached: much of a template never is. */
function compileBody(body: Body, layout: Layout | undefined): Code<Jump> {
  if (body.length === 0) return nothing;
  // An `if` notes its own line, and is all that many a loop holds.
  if (body.length === 1 && body[0]?.kind === 'if') return compileStatement(body[0], layout);
  const lines = body.map(lineOf);
  const steps: (Code<Jump> | undefined)[] = new Array(body.length);

  function run(frame: Frame, from = 0): Eventually<Jump> {
    for (let index = from; index < steps.length; index++) {
      frame.render.line = lines[index] as number;
      steps[index] ??= compileStatement(body[index] as Statement, layout);
      const jump = (steps[index] as Code<Jump>)(frame);
      if (jump !== undefined) return typeof jump === 'string' ? jump : resume(jump, frame, index + 1);
    }
    return undefined;
  }

  function resume(pending: Promise<Jump>, frame: Frame, next: number): Promise<Jump> {
    return next === steps.length ? pending : pending.then((jump) => jump ?? run(frame, next));
  }

  return run;
}

const lineOf = (node: Statement): number => node.line;

function compileStatement(node: Statement, layout: Layout | undefined): Code<Jump> {
  switch (node.kind) {
    case 'text':
      return literal(node.text, node.line);
    case 'print':
      return printing(compileExpression(node.value, layout), node.line);
    case 'do':
      return chain(compileExpression(node.value, layout), nothing);
    case 'set':
      return chain(compileExpression(node.value, layout), compileTarget(node.target, layout));
    case 'if':
      return branching(node, layout);
    case 'for':
      return compileLoop(node, layout, compileBody);
    case 'break':
    case 'continue':
      return jumping(node.kind);
    case 'capture':
      return capture(node, layout);
    case 'filter':
      return filtered(node, layout, printingResult(node.line));
    case 'with':
      return withValues(node, layout);
    case 'autoescape':
      return escaping(node.enabled, node.body, layout);
    case 'profile':
      return profile(compileExpression(node.label, layout), compileBody(node.body, layout));
    case 'macro':
      return chain(compileMacro(node.macro, layout, compileBody), assignName(node.macro.name, layout));
    case 'call':
      return callWithBody(node, layout);
    case 'block':
      return block(node);
    case 'extends':
      return compileExtends(node, layout);
    case 'include':
      return compileInclude(node, layout);
    case 'import':
      return compileImport(node, layout);
    case 'from':
      return compileFrom(node, layout);
  }
}

/** Once a template has extended another, what it writes outside blocks and macros is dropped. */
const isSilenced = (frame: Frame): boolean =>
  frame.lineage.parent !== undefined && frame.output === frame.lineage.output;

function literal(text: string, line: number): Code<undefined> {
  return (frame) => {
    if (!isSilenced(frame)) frame.output.write(text, frame.file.template, line, true);
  };
}

function print(frame: Frame, line: number, text: string): undefined {
  if (!isSilenced(frame)) frame.output.write(text, frame.file.template, line, false, frame.render.captured);
}

function printingResult(line: number): Use<Item, undefined> {
  return (item, frame) => print(frame, line, textOf(item));
}

function printItem(frame: Frame, line: number, item: Eventually<Item>): Eventually<undefined> {
  if (typeof item === 'string' ? !frame.autoescape : typeof item !== 'object')
    return print(frame, line, textOf(item as Item));
  return printConverted(frame, line, item);
}

function printConverted(frame: Frame, line: number, item: Eventually<Item>): Eventually<undefined> {
  if (item instanceof Promise) return item.then((known) => printItem(frame, line, known));
  const { render, autoescape } = frame;
  render.budget.workOn(item);
  const isText = typeof item === 'string' || item instanceof Markup || item instanceof Module;
  let text = isText ? item : render.operate('repr', [item], ([value = null]) => textOf(value));
  if (autoescape && !(item instanceof Markup))
    text = after(text, (plain: Item) => render.operate('escape', [plain], ([value = null]) => escaped(value)));
  return after(text, (final: Item) => print(frame, line, textOf(final)));
}

function printing(value: Code<Item>, line: number): Code<undefined> {
  return (frame) => {
    if (isSilenced(frame)) return undefined;
    frame.render.captured = undefined;
    return printItem(frame, line, value(frame));
  };
}

/** The commonest `if`, which has one test. */
function guarded({ line, test, body }: Branch, otherwise: Body, layout: Layout | undefined): Code<Jump> {
  const verdictOf = compileExpression(test, layout);
  const yes = compileBody(body, layout);
  const no = compileBody(otherwise, layout);
  const hasElse = otherwise.length > 0;
  const choose: Use<Item, Jump> = (verdict, frame) => (truth(verdict) ? yes(frame) : no(frame));
  return (frame) => {
    frame.render.line = line;
    const verdict = verdictOf(frame);
    if (verdict === false) return hasElse ? no(frame) : undefined;
    return verdict instanceof Promise ? once(verdict, choose, frame) : choose(verdict, frame);
  };
}

function branching({ branches, otherwise }: Of<'if'>, layout: Layout | undefined): Code<Jump> {
  if (branches.length === 1) return guarded(branches[0] as Branch, otherwise, layout);
  const compiled = branches.map(({ line, test, body }) => ({
    line,
    test: compileExpression(test, layout),
    body: compileBody(body, layout),
  }));
  type Compiled = (typeof compiled)[number];
  const last = compileBody(otherwise, layout);

  function run(frame: Frame, from = 0): Eventually<Jump> {
    for (let index = from; index < compiled.length; index++) {
      const branch = compiled[index] as Compiled;
      frame.render.line = branch.line;
      const verdict = branch.test(frame);
      if (verdict instanceof Promise) return resume(verdict, frame, index);
      if (truth(verdict)) return branch.body(frame);
    }
    return last(frame);
  }

  function resume(pending: Promise<Item>, frame: Frame, index: number): Promise<Jump> {
    return pending.then((test) => (truth(test) ? (compiled[index] as Compiled).body(frame) : run(frame, index + 1)));
  }

  return run;
}

function jumping(jump: Jump): Code<Jump> {
  return () => jump;
}

/** Hands what a body writes, after its filters, to `use`. */
function filtered(
  node: { line: number; body: Body; filters: readonly Application[] },
  layout: Layout | undefined,
  use: Use<Item, undefined>,
): Code<Jump> {
  const own = new Layout(layout).addBody(node.body);
  const body = compileBody(node.body, own);
  const result = node.filters.reduce<Code<Item>>(
    (operand, { name, args }) => chain(operand, withArguments(args, own, runnerOf('filter', name))),
    capturedText,
  );
  return (frame) => {
    frame.render.budget.check();
    const inner = frame.inner(own, new Output(frame.render.masks));
    return after(body(inner), (jump) => {
      if (jump) return jump;
      frame.render.line = node.line;
      const item = result(inner);
      return item instanceof Promise ? once(item, use, frame) : use(item, frame);
    });
  };
}

function capture(node: Of<'capture'>, layout: Layout | undefined): Code<Jump> {
  const assign = compileTarget(node.target, layout);
  return filtered(node, layout, (item, frame) =>
    assign(frame.autoescape && typeof item === 'string' ? new Markup(item) : item, frame),
  );
}

function withValues(node: Of<'with'>, layout: Layout | undefined): Code<Jump> {
  const own = new Layout(layout);
  const targets = node.targets.map((target) => compileTarget(target, own));
  const body = compileBody(node.body, own.addBody(node.body));
  return chain(compileAll(node.values, layout), (values, frame) => {
    const inner = frame.inner(own);
    for (const [index, assign] of targets.entries()) assign(values[index] as Item, inner);
    return body(inner);
  });
}

function escaping(enabled: Expression, nodes: Body, layout: Layout | undefined): Code<Jump> {
  const own = new Layout(layout).addBody(nodes);
  const body = compileBody(nodes, own);
  return chain(compileExpression(enabled, layout), (item, frame) => body(frame.inner(own, frame.output, truth(item))));
}

function profile(label: Code<Item>, body: Code<Jump>): Code<Jump> {
  return chain(label, (item, frame) => {
    const [name, startedAt] = [textOf(item), process.uptime()];
    return after(body(frame), (jump) => {
      frame.render.environment.log.debug(
        `Time (in seconds) to render profile block '${name}': ${process.uptime() - startedAt}`,
      );
      return jump;
    });
  });
}

function callWithBody({ call, caller, line }: Of<'call'>, layout: Layout | undefined): Code<Jump> {
  const define = compileMacro(caller, layout, compileBody);
  const withCaller = withArguments(call.args, layout, (callee, args, keywords, frame) =>
    invoke(callee, args, new Map(keywords).set('caller', define(frame)), frame),
  );
  return chain(chain(compileExpression(call.callee, layout), withCaller), printingResult(line));
}

function block(node: Of<'block'>): Code<Jump> {
  return (frame) => (isSilenced(frame) ? undefined : runBlock(node, frame));
}
