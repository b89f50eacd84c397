import { applyBuiltin } from '../builtins/index.ts';
import { after, type Eventually, firstResult } from '../eventually.ts';
import { Output } from '../output.ts';
import type { Application, Body, Statement } from '../syntax/tree.ts';
import { escaped, textOf } from '../values/conversion.ts';
import { type Item, Markup, truth } from '../values/item.ts';
import { Module } from '../values/module.ts';
import { invoke } from '../values/signature.ts';
import { assign } from './assign.ts';
import { runBlock } from './blocks.ts';
import { evaluate, evaluateAll, withArguments } from './evaluate.ts';
import { capturedText, type Frame, type Jump, nothing } from './frame.ts';
import { runExtends, runFrom, runImport, runInclude } from './imports.ts';
import { runLoop } from './loop.ts';
import { Macro } from './macro.ts';

export function execute(body: Body, frame: Frame): Eventually<Jump> {
  return firstResult(body, (statement) => run(statement, frame));
}

/** Once a template has extended another, what it writes outside blocks and macros is dropped. */
const isSilenced = (frame: Frame): boolean =>
  frame.lineage.parent !== undefined && frame.output === frame.lineage.output;

function print(frame: Frame, line: number, text: string): undefined {
  if (!isSilenced(frame)) frame.output.write(text, frame.file.template, line, false, frame.render.captured);
}

function printItem(frame: Frame, line: number, item: Eventually<Item>): Eventually<undefined> {
  if (item instanceof Promise) return item.then(printItem.bind(undefined, frame, line));
  if (typeof item === 'string' ? !frame.autoescape : typeof item !== 'object') return print(frame, line, textOf(item));
  const { render, autoescape } = frame;
  const isText = typeof item === 'string' || item instanceof Markup || item instanceof Module;
  let text = isText ? item : render.operate('repr', [item], ([value = null]) => textOf(value));
  if (autoescape && !(item instanceof Markup))
    text = after(text, (plain: Item) => render.operate('escape', [plain], ([value = null]) => escaped(value)));
  return after(text, (final: Item) => print(frame, line, textOf(final)));
}

/** Text and `{{ }}` are most of a template. They are apart from the tags, whose closures cost every call an allocation. */
function run(node: Statement, frame: Frame): Eventually<Jump> {
  frame.render.line = node.line;
  if (node.kind !== 'text' && node.kind !== 'print') return runTag(node, frame);
  if (isSilenced(frame)) return undefined;
  if (node.kind === 'text') return void frame.output.write(node.text, frame.file.template, node.line, true);
  frame.render.captured = undefined;
  return printItem(frame, node.line, evaluate(node.value, frame));
}

function runTag(node: Exclude<Statement, { kind: 'text' | 'print' }>, frame: Frame): Eventually<Jump> {
  const { render } = frame;
  const { line } = node;
  switch (node.kind) {
    case 'do':
      return after(evaluate(node.value, frame), nothing);
    case 'set':
      return after(evaluate(node.value, frame), (item) => assign(node.target, item, frame));
    case 'if': {
      const chosen = firstResult(node.branches, (branch) => {
        render.line = branch.line;
        return after(evaluate(branch.test, frame), (test) => (truth(test) ? branch.body : undefined));
      });
      return after(chosen, (body) => execute(body ?? node.otherwise, frame));
    }
    case 'for':
      return runLoop(node, frame);
    case 'break':
    case 'continue':
      return node.kind;
    case 'capture':
      return filtered(node, frame, (item) =>
        assign(node.target, frame.autoescape && typeof item === 'string' ? new Markup(item) : item, frame),
      );
    case 'filter':
      return filtered(node, frame, (item) => print(frame, line, textOf(item)));
    case 'with':
      return after(evaluateAll(node.values, frame), (values) => {
        const inner = frame.inner();
        for (const [index, target] of node.targets.entries()) assign(target, values[index] as Item, inner);
        return execute(node.body, inner);
      });
    case 'autoescape':
      return after(evaluate(node.enabled, frame), (enabled) =>
        execute(node.body, frame.inner(frame.output, truth(enabled))),
      );
    case 'profile':
      return after(evaluate(node.label, frame), (label) => profile(textOf(label), node.body, frame));
    case 'macro':
      return assign({ kind: 'name', name: node.macro.name }, new Macro(node.macro, frame), frame);
    case 'call': {
      const result = after(evaluate(node.call.callee, frame), (callee) =>
        withArguments(node.call.args, frame, (args, keywords) =>
          invoke(callee, args, new Map(keywords).set('caller', new Macro(node.caller, frame)), frame),
        ),
      );
      return after(result, (item) => print(frame, line, textOf(item)));
    }
    case 'block':
      return isSilenced(frame) ? undefined : runBlock(node, frame);
    case 'extends':
      return runExtends(node, frame);
    case 'include':
      return runInclude(node, frame);
    case 'import':
      return runImport(node, frame);
    case 'from':
      return runFrom(node, frame);
  }
}

/** Hands what a body writes, after its filters, to `use`. */
function filtered(
  node: { line: number; body: Body; filters: readonly Application[] },
  frame: Frame,
  use: (item: Item) => undefined,
): Eventually<Jump> {
  const inner = frame.inner(new Output(frame.render.masks));
  return after(execute(node.body, inner), (jump) => {
    if (jump) return jump;
    frame.render.line = node.line;
    let result: Eventually<Item> = capturedText(inner);
    for (const { name, args } of node.filters) {
      result = after(result, (item: Item) =>
        withArguments(args, inner, (values, keywords) => applyBuiltin('filter', name, item, values, keywords, inner)),
      );
    }
    return after(result, use);
  });
}

function profile(label: string, body: Body, frame: Frame): Eventually<Jump> {
  const startedAt = process.uptime();
  return after(execute(body, frame), (jump) => {
    frame.render.environment.log.debug(
      `Time (in seconds) to render profile block '${label}': ${process.uptime() - startedAt}`,
    );
    return jump;
  });
}
