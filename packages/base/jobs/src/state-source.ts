import { isMapping, type Mapping, str, type Value } from '@saltern/values';

/** In the result of a failed state: the places that wrote it, each with a `role`, a `file` and a `line`. */
export const SOURCE_KEY = '__source__';

const INTRODUCTIONS = { declared: '', called: 'called from ', part: 'with lines from ', extended: 'extended at ' };

export type SourceRole = keyof typeof INTRODUCTIONS;

const textIn = (fields: Mapping, key: string): string => str(fields.get(key) ?? '');

function changeIn(place: Mapping): string {
  const commit = place.get('commit');
  if (!isMapping(commit)) return place.get('uncommitted') ? ' (not committed)' : '';
  const [id, author, date = '', subject] = ['id', 'author', 'date', 'subject'].map((key) => textIn(commit, key));
  return ` (${id}, ${author}, ${date.slice(0, 10)}: ${subject})`;
}

/** A line for each place. A minion may send anything. */
export function sourceLines(source: Value): string[] {
  return (Array.isArray(source) ? source.filter(isMapping) : []).map((place) => {
    const role = textIn(place, 'role');
    const introduction = Object.hasOwn(INTRODUCTIONS, role) ? INTRODUCTIONS[role as SourceRole] : '';
    const line = place.has('line') ? `:${textIn(place, 'line')}` : '';
    return `${introduction}${textIn(place, 'file')}${line}${changeIn(place)}`;
  });
}
