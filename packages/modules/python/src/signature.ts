import { arg } from '@saltern/arguments';
import { type Mapping, mapping, type Value } from '@saltern/values';
import type * as z from 'zod';

type ParameterKind = 'POSITIONAL_ONLY' | 'POSITIONAL_OR_KEYWORD' | 'VAR_POSITIONAL' | 'KEYWORD_ONLY' | 'VAR_KEYWORD';

/** With its default, if it has one. */
type Parameter = [name: string, kind: ParameterKind, fallback?: Value];

const isPositional = ([, kind]: Parameter): boolean => kind.startsWith('POSITIONAL');

/** What Python says of one function. */
export class Signature {
  readonly doc: string | null;
  readonly outputter?: string;
  /** The names of `*args` and `**kwargs`. */
  readonly rest?: string;
  readonly keywords?: string;
  private readonly parameters: readonly Parameter[];

  constructor(described: Mapping) {
    this.doc = described.get('doc') as string | null;
    this.outputter = (described.get('outputter') as string | null) ?? undefined;
    this.parameters = described.get('parameters') as Parameter[];
    this.rest = this.parameters.find(([, kind]) => kind === 'VAR_POSITIONAL')?.[0];
    this.keywords = this.parameters.find(([, kind]) => kind === 'VAR_KEYWORD')?.[0];
  }

  /** Whether it has a parameter of this name, other than `*args` and `**kwargs`. */
  names(name: string): boolean {
    return this.parameters.some(([own, kind]) => own === name && !kind.startsWith('VAR'));
  }

  /** Any value fits any parameter. Defaults are left to Python, where they may be objects. */
  shape(): Record<string, z.ZodType> {
    const schemaOf = ([, kind, ...fallback]: Parameter): z.ZodType => {
      if (kind.startsWith('VAR')) return kind === 'VAR_KEYWORD' ? arg.mapping : arg.list(arg.value);
      return fallback.length > 0 ? arg.value.optional() : arg.value;
    };
    return Object.fromEntries(this.parameters.map((parameter) => [parameter[0], schemaOf(parameter)]));
  }

  /** Named values as Python's arguments: by position up to the first that is missing, and then by keyword. */
  spread(named: Mapping, rest: readonly Value[] = []): { args: Value[]; kwargs: Mapping } {
    const [args, kwargs]: [Value[], Mapping] = [[], new Map(named)];
    for (const [name] of this.parameters.filter(isPositional)) {
      if (!kwargs.has(name)) break;
      args.push(kwargs.get(name) as Value);
      kwargs.delete(name);
    }
    return { args: [...args, ...rest], kwargs };
  }

  /** For `sys.doc` and `sys.argspec`, which show a Python function as its author wrote it. */
  asWritten(): { doc: Value; argspec: Mapping } {
    const positional = this.parameters.filter(isPositional);
    const orNull = (items: Value[]): Value => (items.length > 0 ? items : null);
    const argspec = mapping({
      args: orNull(positional.map(([name]) => name)),
      defaults: orNull(positional.flatMap(([, , ...fallback]) => fallback as Value[])),
      varargs: this.rest === undefined ? null : true,
      kwargs: this.keywords === undefined ? null : true,
    });
    return { doc: this.doc, argspec };
  }
}
