import { didYouMean } from '@saltern/values';
import { loadData } from '../builtins/data-filters.ts';
import { after, type Eventually, firstResult } from '../eventually.ts';
import { Fault, fail } from '../faults.ts';
import { Output } from '../output.ts';
import type { Expression, Statement, TemplateUse } from '../syntax/tree.ts';
import type { Loaded } from '../template.ts';
import { stringOf, textOf } from '../values/conversion.ts';
import type { Item } from '../values/item.ts';
import { Lineage, Module } from '../values/module.ts';
import { Scope } from '../values/scope.ts';
import { Undefined } from '../values/undefined.ts';
import { assign } from './assign.ts';
import { addBlocks, TemplateReference } from './blocks.ts';
import { evaluate } from './evaluate.ts';
import { type Execute, Frame, nothing } from './frame.ts';
import { isRelative, type Render } from './render.ts';
import { fileVariables } from './variables.ts';

type Of<Kind extends Statement['kind']> = Statement & { readonly kind: Kind };

/** Runs a template, and then each one that it extends. */
export function runFile(
  render: Render,
  file: Loaded,
  visible: Scope,
  output: Output,
  execute: Execute,
): Eventually<Lineage> {
  const own = new Scope(visible);
  const lineage = new Lineage(new Scope(own), output);
  const runLevel = (current: Loaded): Eventually<Lineage> => {
    const frame = new Frame(render, current, lineage, lineage.variables, output, execute);
    own.names.set('self', new TemplateReference(frame));
    return after(frame.run(current.program.body), () => {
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

const load = (frame: Frame, name: string): Eventually<Loaded | undefined> =>
  frame.render.load(name, textOf(frame.scope.find('tpldir') ?? '.'));

function locate<T>(
  template: Expression,
  frame: Frame,
  use: (file: Loaded, name: string) => Eventually<T>,
): Eventually<T> {
  return after(after(evaluate(template, frame), stringOf), (name) =>
    after(load(frame, name), (file) => use(file ?? notFound(frame, name), name)),
  );
}

/** Without context, a file sees the render's own variables and its own `tpldir`; under a relative name, the importer's. */
function withoutContext({ render, scope }: Frame, name: string): Scope {
  const names = fileVariables(name);
  if (isRelative(name)) for (const kept of ['tpldir', 'tpldot']) names.set(kept, scope.find(kept) ?? '');
  return new Scope(render.globals, names);
}

function importModule(node: TemplateUse, frame: Frame): Eventually<Module> {
  const { render } = frame;
  return locate(node.template, frame, (file, name) => {
    const known = node.withContext ? undefined : render.modules.get(file);
    if (known) return known;
    const visible = node.withContext ? new Scope(undefined, frame.scope.snapshot()) : withoutContext(frame, name);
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

function setImported({ scope, lineage }: Frame, name: string, item: Item): undefined {
  scope.names.set(name, item);
  if (scope === lineage.variables) lineage.imported.add(name);
}

export function runImport(node: Of<'import'>, frame: Frame): Eventually<undefined> {
  return after(importModule(node, frame), (module) => {
    if (!node.format) return setImported(frame, node.alias, module);
    return assign(
      { kind: 'name', name: node.alias },
      loadData(node.format, module.text(), frame, module.lineage.output),
      frame,
    );
  });
}

export function runFrom(node: Of<'from'>, frame: Frame): Eventually<undefined> {
  return after(importModule(node, frame), (module): undefined => {
    for (const [name, alias] of node.names) {
      const found = module.attribute(name);
      const explain = () => ({
        message: `the template '${module.path}' (imported on line ${node.line}) does not export the requested name '${name}'`,
        hint: didYouMean(name, module.lineage.variables.names.keys()),
      });
      setImported(frame, alias, found === undefined ? new Undefined(frame.lenient, explain) : found);
    }
  });
}

export function runInclude(node: Of<'include'>, frame: Frame): Eventually<undefined> {
  const { render } = frame;
  return after(evaluate(node.template, frame), (wanted) => {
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
        const visible = node.withContext ? frame.scope : withoutContext(frame, file.template.path as string);
        return after(
          render.within(file.template, () => runFile(render, file, visible, frame.output, frame.execute)),
          nothing,
        );
      },
    );
  });
}

export function runExtends(node: Of<'extends'>, frame: Frame): Eventually<undefined> {
  if (frame.lineage.parent) throw new Fault('syntax', 'extended multiple times');
  return locate(node.template, frame, (parent): undefined => {
    frame.lineage.parent = parent;
    addBlocks(frame.lineage, parent);
  });
}
