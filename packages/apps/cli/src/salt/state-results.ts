import { append, isMapping, type Mapping, str, type Value } from '@saltern/values';

interface StateResult {
  /** The state's function and ID. */
  readonly label: string;
  readonly fields: Mapping;
}

/** The states of a return in the order in which they ran; `undefined` for any other kind of return. */
function stateResultsOf(value: Value | undefined): StateResult[] | undefined {
  if (!isMapping(value) || ![...value].every(([key, fields]) => str(key).includes('_|-') && isMapping(fields)))
    return undefined;
  const results = [...value].map(([key, fields]) => {
    const parts = str(key).split('_|-');
    return { label: `${parts[0]}.${parts.at(-1)} ${parts[1]}`, fields: fields as Mapping };
  });
  return results.sort((a, b) => Number(a.fields.get('__run_num__')) - Number(b.fields.get('__run_num__')));
}

const CAUSES_SHOWN = 3;
const LONGEST_CAUSE = 200;

const firstLine = (text: string): string => text.trim().split('\n', 1)[0]?.slice(0, LONGEST_CAUSE) ?? '';

function stateCause({ label, fields }: StateResult): string {
  const changes = fields.get('changes');
  const stderr = isMapping(changes) ? str(changes.get('stderr') ?? '') : '';
  return `${label}: ${firstLine(stderr) || firstLine(str(fields.get('comment') ?? ''))}`;
}

/** Why a return is a failure, in a few lines. */
export function causeIn(value: Value | undefined, retcode: number | undefined): string {
  const isRootCause = ({ fields }: StateResult): boolean =>
    fields.get('result') === false && !str(fields.get('comment') ?? '').startsWith('One or more requisite failed');
  const causes = stateResultsOf(value)?.filter(isRootCause).map(stateCause) ?? [];
  if (causes.length === 0) causes.push(`status ${retcode}: ${firstLine([value ?? ''].flat().map(str).join('\n'))}`);
  // A copy, since a slice of a text keeps all of that alive.
  return structuredClone(causes.slice(0, CAUSES_SHOWN).join('\n'));
}

/** Minions by a text that they share, the largest group first. */
export function groupedBy<T extends { readonly minion: string }>(
  items: readonly T[],
  textOf: (item: T) => string,
): [string, string[]][] {
  const groups = new Map<string, string[]>();
  for (const item of items) {
    const text = textOf(item);
    append(groups, text, item.minion);
  }
  return [...groups].sort(([, a], [, b]) => b.length - a.length);
}

const NAMES_SHOWN = 8;

export const namesOf = (minions: readonly string[]): string =>
  minions.slice(0, NAMES_SHOWN).join(', ') +
  (minions.length > NAMES_SHOWN ? ` and ${minions.length - NAMES_SHOWN} more` : '');
