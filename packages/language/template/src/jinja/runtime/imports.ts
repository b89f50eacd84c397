import { didYouMean } from '@saltern/values';
import { loadData } from '../builtins/data-filters.ts';
import { after, type Eventually, firstResult } from '../eventually.ts';
import { Fault, fail } from '../faults.ts';
import { Output } from '../output.ts';
import type { Statement, TemplateUse } from '../syntax/tree.ts';
import type { Loaded } from '../template.ts';
import { stringOf, textOf } from '../values/conversion.ts';
import type { Item } from '../values/item.ts';
import { Lineage, Module } from '../values/module.ts';
import { Scope, type Visible } from '../values/scope.ts';
import { Undefined } from '../values/undefined.ts';
import { assignName } from './assign.ts';
import { addBlocks, TemplateReference } from './blocks.ts';
import { compileExpression } from './expressions.ts';
import { type Code, type Execute, Frame, nothing } from './frame.ts';
import type { Layout } from './layout.ts';
import { isRelative, type Render } from './render.ts';
import { chain } from './sequence.ts';
import { fileVariables } from './variables.ts';

type Of<Kind extends Statement['kind']> = Statement & { readonly kind: Kind };

/** Runs a template, and then each one that it extends. */
export function runFile(
  render: Render,
  file: Loaded,
  visible: Visible,
  output: Output,
  execute: Execute,
): Eventually<Lineage> {
  const own = new Scope(visible);
  const lineage = new Lineage(new Scope(own), output);
  const runLevel = (current: Loaded): Eventually<Lineage> => {
    const frame = new Frame(render, current, lineage, lineage.variables, output, execute);
    own.names.set('self', new TemplateReference(frame));
    return after(execute(current.program.body, frame), () => {
      const { parent } = lineage;
      lineage.parent = undefined;
      return parent ? render.within(parent.template, () => runLevel(parent)) : lineage;
    });
  };
  addBlocks(lineage, file);
  return runLevel(file);
}

const notFound = (frame: Frame, name: string): never =>
  fail(name, `There is no such template in the saltenv '${frame.render.request.saltenv}'.`);

function load(frame: Frame, name: string): Eventually<Loaded | undefined> {
  frame.render.budget.check();
  return frame.render.load(name, textOf(frame.find('tpldir') ?? '.'));
}

function locate<T>(
  template: Code<Item>,
  frame: Frame,
  use: (file: Loaded, name: string) => Eventually<T>,
): Eventually<T> {
  return after(after(template(frame), stringOf), (name) =>
    after(load(frame, name), (file) => use(file ?? notFound(frame, name), name)),
  );
}

/** Without context, a file sees the render's own variables and its own `tpldir`; under a relative name, the importer's. */
function withoutContext(frame: Frame, name: string): Scope {
  const names = fileVariables(name);
  if (isRelative(name)) for (const kept of ['tpldir', 'tpldot']) names.set(kept, frame.find(kept) ?? '');
  return new Scope(frame.render.globals, names);
}

function importModule(node: TemplateUse, template: Code<Item>, frame: Frame): Eventually<Module> {
  const { render } = frame;
  return locate(template, frame, (file, name) => {
    const known = node.withContext ? undefined : render.modules.get(file);
    if (known) return known;
    const visible = node.withContext ? new Scope(undefined, frame.snapshot()) : withoutContext(frame, name);
    return after(
      render.within(file.template, () => runFile(render, file, visible, new Output(render.masks), frame.execute)),
      (lineage) => {
        const module = new Module(file.template.path, lineage);
        if (!node.withContext) render.modules.set(file, module);
        return module;
      },
    );
  });
}

function compileModule(node: TemplateUse, layout: Layout | undefined): Code<Module> {
  const template = compileExpression(node.template, layout);
  return (frame) => importModule(node, template, frame);
}

export function compileImport(node: Of<'import'>, layout: Layout | undefined): Code<undefined> {
  const { format } = node;
  const assign = assignName(node.alias, layout, !format);
  return chain(compileModule(node, layout), (module, frame) =>
    assign(format ? loadData(format, module.text(), frame, module.lineage.output) : module, frame),
  );
}

export function compileFrom(node: Of<'from'>, layout: Layout | undefined): Code<undefined> {
  const wanted = node.names.map((names) => ({ name: names[0], assign: assignName(names[1], layout, true) }));
  return chain(compileModule(node, layout), (module, frame): undefined => {
    for (const { name, assign } of wanted) {
      const found = module.attribute(name);
      const explain = () => ({
        message: `the template '${module.path}' (imported on line ${node.line}) does not export the requested name '${name}'`,
        hint: didYouMean(name, module.lineage.variables.names.keys()),
      });
      assign(found === undefined ? new Undefined(frame.lenient, explain) : found, frame);
    }
  });
}

export function compileInclude(node: Of<'include'>, layout: Layout | undefined): Code<undefined> {
  return chain(compileExpression(node.template, layout), (wanted, frame) => {
    const { render } = frame;
    const names = (Array.isArray(wanted) ? wanted.filter((name) => !(name instanceof Undefined)) : [wanted]).map(
      stringOf,
    );
    return after(
      firstResult(names, (name) => load(frame, name)),
      (file) => {
        if (!file) {
          if (node.ignoreMissing) return undefined;
          return notFound(
            frame,
            Array.isArray(wanted) ? `none of the templates given were found: ${names.join(', ')}` : stringOf(wanted),
          );
        }
        const visible = node.withContext ? frame.kept() : withoutContext(frame, file.template.path as string);
        return after(
          render.within(file.template, () => runFile(render, file, visible, frame.output, frame.execute)),
          nothing,
        );
      },
    );
  });
}

export function compileExtends(node: Of<'extends'>, layout: Layout | undefined): Code<undefined> {
  const template = compileExpression(node.template, layout);
  return (frame) => {
    if (frame.lineage.parent) throw new Fault('syntax', 'extended multiple times');
    return locate(template, frame, (parent): undefined => {
      frame.lineage.parent = parent;
      addBlocks(frame.lineage, parent);
    });
  };
}
