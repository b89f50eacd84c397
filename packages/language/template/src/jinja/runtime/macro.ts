import { didYouMean, tuple } from '@saltern/values';
import { after, type Eventually, firstResult } from '../eventually.ts';
import { fail } from '../faults.ts';
import { Output } from '../output.ts';
import type { MacroShape } from '../syntax/tree.ts';
import { type CallSite, type Item, type Keywords, Markup, TemplateObject } from '../values/item.ts';
import { undefinedBecause } from '../values/undefined.ts';
import { compileExpression } from './expressions.ts';
import type { Code, CompileBody, Frame, Jump } from './frame.ts';
import { Layout } from './layout.ts';

interface Parameter {
  readonly name: string;
  readonly slot: number;
  readonly fallback: Code<Item> | undefined;
}

interface CompiledMacro extends Pick<MacroShape, 'line' | 'name' | 'takes'> {
  readonly layout: Layout;
  readonly parameters: readonly Parameter[];
  readonly body: Code<Jump>;
}

function setDefaults(omitted: readonly Parameter[], frame: Frame): Eventually<undefined> {
  return firstResult(omitted, ({ slot, fallback }) =>
    after(fallback?.(frame), (item): undefined => {
      if (item !== undefined) frame.values[slot] = item;
    }),
  );
}

/** A macro, or the body of a `call` block. It sees the variables around its definition, as they are when it runs. */
class Macro extends TemplateObject {
  readonly type = 'jinja2.runtime.Macro';

  constructor(
    private readonly code: CompiledMacro,
    private readonly home: Frame,
  ) {
    super();
  }

  override attribute(name: string): Item | undefined {
    const { takes, parameters } = this.code;
    if (name === 'name') return this.code.name;
    if (name === 'arguments') return tuple(parameters.map((parameter) => parameter.name));
    if (name === 'catch_kwargs') return takes.kwargs;
    if (name === 'catch_varargs') return takes.varargs;
    return name === 'caller' ? takes.caller : undefined;
  }

  override call(args: readonly Item[], keywords: Keywords, caller: CallSite): Eventually<Item> {
    const { layout, line, body } = this.code;
    const frame = this.home.inner(layout, new Output(caller.render.masks));
    const { render, output } = frame;
    const omitted = this.bind(args, keywords, frame);
    const done = render.within(frame.file.template, () => {
      render.line = line;
      return omitted.length === 0 ? body(frame) : after(setDefaults(omitted, frame), () => body(frame));
    });
    return after(done, () => {
      render.captured = output;
      return caller.autoescape ? new Markup(output.asValue()) : output.asValue();
    });
  }

  override toString(): string {
    return `<Macro '${this.code.name}'>`;
  }

  /** Sets the parameters, and gives those for which there was no argument. */
  private bind(args: readonly Item[], keywords: Keywords, frame: Frame): Parameter[] {
    const { name: macro, parameters, takes, layout } = this.code;
    const unused = keywords.size > 0 || takes.kwargs || takes.caller ? new Map(keywords) : undefined;
    const omitted: Parameter[] = [];
    for (let index = 0; index < parameters.length; index++) {
      const parameter = parameters[index] as Parameter;
      const { name, slot } = parameter;
      const given = index < args.length ? args[index] : unused?.get(name);
      if (index >= args.length) unused?.delete(name);
      if (given === undefined) omitted.push(parameter);
      frame.values[slot] =
        given === undefined ? undefinedBecause(frame.lenient, `parameter '${name}' was not provided`) : given;
    }
    if (unused) this.bindOtherKeywords(unused, frame);
    if (takes.varargs) frame.values[layout.slotOf('varargs')] = tuple(args.slice(parameters.length));
    else if (args.length > parameters.length)
      fail(`macro '${macro}' takes not more than ${parameters.length} argument(s)`);
    return omitted;
  }

  private bindOtherKeywords(unused: Map<string, Item>, { values, lenient }: Frame): void {
    const { name: macro, parameters, takes, layout } = this.code;
    if (takes.caller) {
      values[layout.slotOf('caller')] = unused.get('caller') ?? undefinedBecause(lenient, 'No caller defined');
      unused.delete('caller');
    }
    const stray = unused.keys().next().value;
    if (takes.kwargs) values[layout.slotOf('kwargs')] = unused;
    else if (stray === 'caller')
      fail(`macro '${macro}' was invoked with two values for the special caller argument. This is most likely a bug.`);
    else if (stray !== undefined) {
      const known = [...parameters.map(({ name }) => name), ...(takes.caller ? ['caller'] : [])];
      fail(`macro '${macro}' takes no keyword argument '${stray}'`, didYouMean(stray, known));
    }
  }
}

/** Gives the code of the definition, which makes the macro. */
export function compileMacro(
  { line, name, takes, parameters, body }: MacroShape,
  outer: Layout | undefined,
  compileBody: CompileBody,
): (home: Frame) => Item {
  const layout = new Layout(outer);
  for (const parameter of parameters) layout.slotOf(parameter.name);
  for (const special of ['caller', 'kwargs', 'varargs'] as const) if (takes[special]) layout.slotOf(special);
  layout.addBody(body);
  const code: CompiledMacro = {
    line,
    name,
    takes,
    layout,
    parameters: parameters.map((parameter) => ({
      name: parameter.name,
      slot: layout.slotOf(parameter.name),
      fallback: parameter.fallback && compileExpression(parameter.fallback, layout),
    })),
    body: compileBody(body, layout),
  };
  return (home) => new Macro(code, home.kept());
}
