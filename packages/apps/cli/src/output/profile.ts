import { durationOf, isStateRun, readResults } from '@saltern/jobs';
import { isMapping, type Mapping, mapping } from '@saltern/values';
import { highstate } from './highstate/index.ts';
import type { Outputter } from './style.ts';
import { grid } from './table.ts';

const LONGEST_NAME = 60;

const shortened = (name: string): string =>
  name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 3)}...` : name;

/** The states of all runs, the slowest last. What is no state run, such as a failure to compile, follows. */
export const profile: Outputter = (value, style) => {
  if (!isMapping(value)) return highstate(value, style);
  const states = [...value.values()].filter(isStateRun).flatMap(readResults);
  const rows = states
    .sort((left, right) => durationOf(left) - durationOf(right))
    .map((state) =>
      mapping({
        name: shortened(style.showInline(state.name)),
        'mod.fun': state.fun,
        'duration (ms)': durationOf(state).toFixed(4),
      }),
    );
  const others: Mapping = new Map([...value].filter(([, returned]) => !isStateRun(returned)));
  const table = rows.length > 0 ? grid(rows, style, (name) => name).map((line) => `    ${line}`) : [];
  return [...table, highstate(others, style)].join('\n');
};
