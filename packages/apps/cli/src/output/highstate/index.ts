import type { OutputSettings } from '@saltern/config';
import { hasChanges, isStateRun, readResults, type StateResult, sourceLines } from '@saltern/jobs';
import { isMapping, type Mapping, str, type Value } from '@saltern/values';
import { nested, nestedLines } from '../nested.ts';
import { writeError } from '../streams.ts';
import type { Colour, Outputter, Style } from '../style.ts';
import { compressIds } from './compress.ts';
import { fullForm, isForPeople, terseForm, VALUE_COLUMN } from './state.ts';
import { summaryLines } from './summary.ts';

function namesResult(results: Value | undefined, { result }: StateResult): boolean {
  const words = results === undefined ? [] : [results].flat().flatMap((item) => str(item).split(','));
  return words.some((word) => word.trim().toLowerCase() === str(result).toLowerCase());
}

function formOf(state: StateResult, settings: OutputSettings): 'hidden' | 'terse' | 'full' {
  const isClean = state.result === true && !hasChanges(state);
  if (isClean && (!settings.state_verbose || settings.state_output_diff)) return 'hidden';
  switch (settings.state_output.replace(/_id$/, '')) {
    case 'terse':
      return 'terse';
    case 'mixed':
      return state.result === false ? 'full' : 'terse';
    case 'changes':
      return isClean ? 'terse' : 'full';
    case 'filter':
      if (namesResult(settings.state_output_exclude, state)) return 'hidden';
      return namesResult(settings.state_output_terse, state) ? 'terse' : 'full';
    default:
      return 'full';
  }
}

/** An orchestration's changes are its minions' own state runs. */
function changeLines(state: StateResult, style: Style): string[] {
  const { changes } = state;
  if (!hasChanges(state)) return [];
  const inner = isMapping(changes) && changes.get('out') === 'highstate' ? changes.get('ret') : undefined;
  if (!isMapping(inner)) return nestedLines(changes, VALUE_COLUMN, style);
  return (highstate(inner, style) ?? '').split('\n').map((line) => ' '.repeat(VALUE_COLUMN) + line);
}

function hostColour(states: readonly StateResult[]): Colour {
  if (states.some(({ result }) => result === false)) return 'red';
  return states.some(({ result }) => result === null) ? 'lightYellow' : 'green';
}

/** On standard error, which a CI job's log shows too. */
function tellOfSource(host: string, { id, source }: StateResult, { showInline }: Style): void {
  const places = sourceLines(source);
  if (places.length > 0) writeError(`${host}: ${showInline(`${id} failed: ${places.join(', ')}`)}\n`);
}

function runLines(host: string, run: Mapping, style: Style): string[] {
  const { settings } = style;
  const states = readResults(run);
  const lines = [style.paint(hostColour(states), `${host}:`)];
  let warned = 0;
  for (const state of settings.state_compress_ids ? compressIds(states) : states) {
    const form = formOf(state, settings);
    if (form !== 'hidden' && !isForPeople(style)) tellOfSource(host, state, style);
    if (form === 'terse') lines.push(terseForm(state, style));
    if (form !== 'full') continue;
    lines.push(fullForm(state, changeLines(state, style), style));
    if (state.warnings.length > 0) warned++;
  }
  return lines.concat(summaryLines(host, states, warned, style));
}

function hostLines(id: Value, value: Value, style: Style): string[] {
  const { paint, show } = style;
  if (isStateRun(value)) return runLines(show(id), value, style);
  if (!Array.isArray(value)) return [paint('cyan', `${show(id)}:`), ...nestedLines(value, 4, style)];
  return [
    paint('lightRed', `${show(id)}:`),
    `    ${paint('lightRed', 'Data failed to compile:')}`,
    ...value.map((fault) => paint('lightRed', `----------\n${show(fault).replace(/^(?=.)/gm, '    ')}`)),
  ];
}

/** State runs by minion id. What is no state run is shown as `nested` shows it, never dropped. */
export const highstate: Outputter = (value, style) => {
  if (!isMapping(value)) return nested(value, style);
  return [...value].flatMap(([id, returned]) => hostLines(id, returned, style)).join('\n');
};
