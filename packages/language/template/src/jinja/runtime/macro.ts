import { didYouMean, tuple } from '@saltern/values';
import { after, type Eventually, firstResult } from '../eventually.ts';
import { fail } from '../faults.ts';
import { Output } from '../output.ts';
import type { MacroShape } from '../syntax/tree.ts';
import { type CallSite, type Item, type Keywords, Markup, TemplateObject } from '../values/item.ts';
import { undefinedBecause } from '../values/undefined.ts';
import { evaluate } from './evaluate.ts';
import type { Frame } from './frame.ts';

/** A macro, or the body of a `call` block. It sees the variables around its definition, as they are when it runs. */
export class Macro extends TemplateObject {
  readonly type = 'jinja2.runtime.Macro';

  constructor(
    private readonly shape: MacroShape,
    private readonly home: Frame,
  ) {
    super();
  }

  override attribute(name: string): Item | undefined {
    const { takes, parameters } = this.shape;
    if (name === 'name') return this.shape.name;
    if (name === 'arguments') return tuple(parameters.map((parameter) => parameter.name));
    if (name === 'catch_kwargs') return takes.kwargs;
    if (name === 'catch_varargs') return takes.varargs;
    return name === 'caller' ? takes.caller : undefined;
  }

  override call(args: readonly Item[], keywords: Keywords, caller: CallSite): Eventually<Item> {
    const frame = this.home.inner(new Output(caller.render.masks));
    const { render, output } = frame;
    const omitted = this.bind(args, keywords, frame);
    const done = render.within(frame.file.template, () => {
      render.line = this.shape.line;
      const defaulted = firstResult(omitted, ({ name, fallback }) =>
        fallback ? after(evaluate(fallback, frame), (item) => void frame.scope.names.set(name, item)) : undefined,
      );
      return after(defaulted, () => frame.run(this.shape.body));
    });
    return after(done, () => {
      render.captured = output;
      return caller.autoescape ? new Markup(output.asValue()) : output.asValue();
    });
  }

  override toString(): string {
    return `<Macro '${this.shape.name}'>`;
  }

  /** Sets the parameters, and gives those for which there was no argument. */
  private bind(
    args: readonly Item[],
    keywords: Keywords,
    { scope: { names }, lenient }: Frame,
  ): MacroShape['parameters'] {
    const { name: macro, parameters, takes } = this.shape;
    const unused = new Map(keywords);
    const omitted = parameters.filter(({ name }, index) => {
      const given = index < args.length ? args[index] : unused.get(name);
      if (index >= args.length) unused.delete(name);
      names.set(name, given === undefined ? undefinedBecause(lenient, `parameter '${name}' was not provided`) : given);
      return given === undefined;
    });
    if (takes.caller) {
      names.set('caller', unused.get('caller') ?? undefinedBecause(lenient, 'No caller defined'));
      unused.delete('caller');
    }
    const [stray] = unused.keys();
    if (takes.kwargs) names.set('kwargs', unused);
    else if (stray === 'caller')
      fail(`macro '${macro}' was invoked with two values for the special caller argument. This is most likely a bug.`);
    else if (stray !== undefined)
      fail(`macro '${macro}' takes no keyword argument '${stray}'`, didYouMean(stray, names.keys()));
    if (takes.varargs) names.set('varargs', tuple(args.slice(parameters.length)));
    else if (args.length > parameters.length)
      fail(`macro '${macro}' takes not more than ${parameters.length} argument(s)`);
    return omitted;
  }
}
