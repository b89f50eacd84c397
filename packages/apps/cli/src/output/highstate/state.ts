import { hasChanges, type StateResult, sourceLines } from '@saltern/jobs';
import type { Colour, Style } from '../style.ts';

export const VALUE_COLUMN = 14;
const MARGIN = ' '.repeat(VALUE_COLUMN);
const WARNING_WIDTH = 80 - VALUE_COLUMN;

function verdictOf(state: StateResult): [word: string, colour: Colour] {
  if (state.result === false) return ['Failed', 'red'];
  if (state.result === null) return ['Differs', 'lightYellow'];
  return hasChanges(state) ? ['Changed', 'cyan'] : ['Clean', 'green'];
}

const hanging = (text: string): string => text.replaceAll('\n', `\n${MARGIN}`);

const goesById = ({ settings }: Style): boolean => settings.state_output.endsWith('_id');

/** Breaks at spaces and after the hyphens within words. A word longer than a line stays whole, as a path should. */
function wrapped(text: string): string {
  const lines = [''];
  for (const piece of text.replace(/\s/g, ' ').split(/( +)|(?<=\p{L}{2}-)(?=\p{L}{2})/u)) {
    const line = lines.at(-1) as string;
    if (!piece) continue;
    if (line === '' || line.length + piece.length <= WARNING_WIDTH) lines[lines.length - 1] = line + piece;
    else lines.push(piece.trim());
  }
  return lines.flatMap((line) => line.trim() || []).join(`\n${MARGIN}`);
}

function tabularLine(state: StateResult, name: string, style: Style): string {
  const { paint, showInline: show, settings } = style;
  const [word, colour] = verdictOf(state);
  const [module = '', fun = ''] = show(state.fun).split('.');
  const timing = `${show(state.started)} [${show(state.duration).padStart(7)} ms] `;
  const columns = `${module.padStart(10)}.${fun.padEnd(10)} ${word.padEnd(7)}   Name: ${name}`;
  return paint(colour, (settings.state_output_profile && state.started !== '' ? timing : '') + columns);
}

/** A state on one line. */
export function terseForm(state: StateResult, style: Style): string {
  const { paint, showInline: show, settings } = style;
  const [word, colour] = verdictOf(state);
  const name = show(goesById(style) ? state.id : state.name);
  const warnings =
    state.warnings.length > 0
      ? paint('lightRed', `Warnings:\n${state.warnings.map((text) => `  ${show(text)}`).join('\n')}`)
      : '';
  if (settings.state_tabular) return (warnings && `${warnings}\n`) + tabularLine(state, name, style);
  const timed = settings.state_output_profile && state.started !== '';
  const timing = timed ? ` - Started: ${show(state.started)} - Duration: ${show(state.duration)} ms` : '';
  return `${warnings} ${paint(colour, ` Name: ${name} - Function: ${show(state.fun)} - Result: ${word}${timing}`)}`;
}

/** What a script reads from a pipe stays as Salt prints it (the case highstate-output). */
export const isForPeople = ({ onTerminal, settings }: Style): boolean => onTerminal || settings.force_color;

/** A state as a block. `changes` are its changes, already laid out in lines. */
export function fullForm(state: StateResult, changes: readonly string[], style: Style): string {
  const { paint, show, settings } = style;
  const [, colour] = verdictOf(state);
  const fields: [string, string][] = [
    ['ID', show(state.id)],
    ['Function', show(state.fun)],
  ];
  if (state.name !== state.id && !goesById(style)) fields.push(['Name', show(state.name)]);
  fields.push(['Result', show(state.result)], ['Comment', show(state.comment).trim()]);
  const places = isForPeople(style) ? sourceLines(state.source) : [];
  if (places.length > 0) fields.push(['Source', places.map(style.showInline).join('\n')]);
  if (settings.state_output_profile && state.started !== '') {
    fields.push(['Started', show(state.started)], ['Duration', `${show(state.duration)} ms`]);
  }
  const lines = [
    paint(colour, '----------'),
    ...fields.map(([label, text]) => `    ${paint(colour, `${label.padStart(8)}: ${hanging(text)}`)}`),
    paint(colour, ['     Changes:   ', ...changes].join('\n')),
  ];
  if (state.warnings.length > 0) {
    lines.push(`   ${paint('lightRed', ` Warnings: ${wrapped(state.warnings.map(show).join('\n'))}`)}`);
  }
  return lines.join('\n');
}
