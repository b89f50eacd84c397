import { type Loose, toValue, type Value } from '@saltern/values';
import type * as z from 'zod';
import { type ArgumentsSchema, placeholderOf, UNDECLARED_TYPE } from './arg.ts';

/** One argument or setting, as its schema declares it. */
export interface Parameter {
  readonly name: string;
  readonly type: string;
  readonly required: boolean;
  readonly default?: Value;
  readonly description: string;
  /** It collects further positional arguments (`*`) or unknown keywords (`**`). */
  readonly collects?: '*' | '**';
  /** It only holds the position that it has in Salt. */
  readonly isPlaceholder: boolean;
}

export interface Declared {
  readonly args: ArgumentsSchema;
  readonly rest?: string;
  readonly keywords?: string;
}

const WORDS_FOR_ZOD: Record<string, string> = {
  string: 'text',
  boolean: 'boolean',
  number: 'number',
  map: 'mapping',
};

const LISTS: Record<string, string> = {
  text: 'list of texts',
  integer: 'list of integers',
  mapping: 'list of mappings',
  URL: 'list of URLs',
};

/** A schema and those that it wraps, outermost first. */
function layersOf(schema: z.ZodType): z.ZodType[] {
  const { innerType, in: input, out } = schema.def as { innerType?: z.ZodType; in?: z.ZodType; out?: z.ZodType };
  return [schema, ...[innerType, input, out].flatMap((inner) => (inner ? layersOf(inner) : []))];
}

function typeOf(schema: z.ZodType): string {
  for (const layer of layersOf(schema)) {
    const { type, options, entries, values, element } = layer.def as {
      type: string;
      options?: z.ZodType[];
      entries?: object;
      values?: unknown[];
      element?: z.ZodType;
    };
    const choices = entries ? Object.values(entries) : (values ?? options?.map(typeOf));
    const plain = element ? (LISTS[typeOf(element)] ?? 'list') : WORDS_FOR_ZOD[type];
    const word = layer.meta()?.type ?? (choices ? [...new Set(choices)].join(' or ') : plain);
    if (word && word !== UNDECLARED_TYPE) return String(word);
  }
  return UNDECLARED_TYPE;
}

function parameterOf(name: string, schema: z.ZodType, collects: Parameter['collects']): Parameter {
  const layers = layersOf(schema);
  const defaulted = layers.find(({ def }) => 'defaultValue' in def)?.def as { defaultValue: Loose } | undefined;
  const placeholder = placeholderOf(schema);
  return {
    name,
    type: typeOf(schema),
    required: collects === undefined && !schema.safeParse(undefined).success,
    default: defaulted ? toValue(defaulted.defaultValue) : placeholder?.harmless[0],
    description: layers.find((layer) => layer.description)?.description ?? '',
    collects,
    isPlaceholder: placeholder !== undefined,
  };
}

/** Every argument, in the order of positional ones. */
export const signatureOf = ({ args, rest, keywords }: Declared): Parameter[] =>
  Object.entries(args.shape).map(([name, schema]) =>
    parameterOf(name, schema, name === rest ? '*' : name === keywords ? '**' : undefined),
  );

/** The arguments that do something, which are those that the documentation shows. */
export const parametersOf = (declared: Declared): Parameter[] =>
  signatureOf(declared).filter(({ isPlaceholder }) => !isPlaceholder);
