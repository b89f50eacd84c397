import type { Mapping, Value } from '@saltern/values';
import type { RenderEnvironment } from './environment.ts';
import { overseerOf } from './overseer.ts';

/** Stands in place of a default, for a parameter that must be given. */
export const REQUIRED: unique symbol = Symbol('required');

/**
 * The parameters after the piped value, in Python's order, each with its default. They bind by position or by name.
 * `'*': []` takes further positional arguments, making what follows keyword-only; `'**': null` takes other keywords.
 */
export type Parameters = Readonly<Record<string, Value | typeof REQUIRED>>;

export type BoundArguments<P, V = Value> = {
  readonly [Name in keyof P]: Name extends '*' ? V[] : Name extends '**' ? Map<V, V> : V;
};

interface FilterCall {
  readonly environment: RenderEnvironment;
  readonly saltenv: string;
}

/** A filter or a test over plain values. Undefined never reaches it, and a `UserError` gets the template's line. */
export interface FilterDefinition {
  readonly parameters: Parameters;
  /** An undefined value in its operand reaches it as None. */
  readonly takesUndefined?: boolean;
  /** It reads or changes one place in its operand, which so need not be measured for each call. No other changes one. */
  readonly shallow?: 'reads' | 'changes';
  run(value: Value, args: Readonly<Record<string, Value | Mapping>>, call: FilterCall): Value | Promise<Value>;
}

export type FilterTable = Readonly<Record<string, FilterDefinition>>;

/** Return a promise only when there is something to wait for: it suspends the template, which is slower. */
export function defineFilter<const P extends Parameters>(
  parameters: P,
  run: (value: Value, args: BoundArguments<P>, call: FilterCall) => Value | Promise<Value>,
  shallow?: FilterDefinition['shallow'],
): FilterDefinition {
  return { parameters, shallow, run: run as FilterDefinition['run'] };
}

/** Marks filters whose result depends on the machine, the time or chance: always, or `when` they are called so. */
export function varying(
  table: FilterTable,
  when: (value: Value, args: Readonly<Record<string, Value>>) => boolean = () => true,
): FilterTable {
  const marked = Object.entries(table).map(([name, definition]) => {
    const run: FilterDefinition['run'] = (value, args, call) => {
      const overseer = when(value, args) ? overseerOf(call.environment) : undefined;
      const answer = overseer?.answerTo(name, value);
      if (answer !== undefined) return answer;
      overseer?.beforeVarying(`The filter ${name}`);
      return definition.run(value, args, call);
    };
    return [name, { ...definition, run }];
  });
  return Object.fromEntries(marked);
}
