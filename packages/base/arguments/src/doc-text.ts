import { repr } from '@saltern/values';
import { type Declared, type Parameter, parametersOf } from './parameters.ts';

export interface Documented extends Declared {
  readonly doc: string;
  readonly examples?: readonly string[];
}

const INDENT = '    ';

export const indented = (text: string): string => text.replace(/^(?=.)/gm, INDENT);

/** Outputters indent by up to 16 more, and the whole should fit 100 columns. An indented line is code, and stays. */
const wrapped = (text: string): string =>
  text.replace(/^\S.{84,}/gm, (line) => line.replace(/(\S.{0,83}|\S+)(?: +|$)/g, '$1\n').trimEnd());

function parameterText({ name, type, required, default: fallback, description, collects }: Parameter): string {
  const need = required ? ', required' : fallback === undefined ? '' : `, default ${repr(fallback)}`;
  return `${collects ?? ''}${name} (${type}${need})\n${indented(wrapped(description))}`;
}

/** The documentation of a function, state or runner for a terminal. `notes` are paragraphs that follow its own. */
export function docText(definition: Documented, notes: readonly string[] = []): string {
  const examples = (definition.examples ?? []).map((example) => `Example:\n${indented(example.trim())}`);
  const prose = [definition.doc ?? '', ...notes].map(wrapped);
  return [...prose, ...examples, ...parametersOf(definition).map(parameterText)].join('\n\n');
}
