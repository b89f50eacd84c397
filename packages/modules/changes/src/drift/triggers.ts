import type { Chunk, StateGraph } from '@saltern/engine';
import { append } from '@saltern/values';
import type { Applied, Entry } from './baseline.ts';
import { digestOf } from './paths.ts';

// What sets a state off is kept as the keys of other states. A long list, which a glob or `names` may give to thousands
// of states, is kept once, and stands in their entries under a name.

const MOST_SPELLED_OUT = 16;

type Triggers = Pick<Entry, 'watch' | 'onchanges' | 'listen'>;

/** Adds the lists that it names to `applied`. */
export function triggersIn(graph: StateGraph, keyFor: (chunk: Chunk) => string, applied: Applied) {
  const spelled = new Map<readonly Chunk[], readonly string[]>();
  function keysOf(chunks: readonly Chunk[]): readonly string[] {
    if (chunks.length <= MOST_SPELLED_OUT) return chunks.map(keyFor);
    if (!spelled.has(chunks)) {
      const keys = chunks.map(keyFor);
      const name = digestOf(Buffer.from(JSON.stringify(keys)));
      applied.lists ??= [];
      applied.lists.push([name, keys]);
      spelled.set(chunks, [name]);
    }
    return spelled.get(chunks) as readonly string[];
  }
  const joined = (lists: readonly (readonly Chunk[])[] = []): string[] | undefined => {
    const keys = [...new Set(lists.flatMap(keysOf))];
    return keys.length > 0 ? keys : undefined;
  };

  const byListeners = new Map<readonly Chunk[], (readonly Chunk[])[]>();
  for (const { listeners, sources } of graph.listenings) {
    if ('target' in listeners || 'target' in sources) continue;
    append(byListeners, listeners, sources);
  }
  const listened = new Map<Chunk, (readonly Chunk[])[]>();
  for (const [listeners, lists] of byListeners) {
    const sources = lists.length > 1 ? lists.flat() : (lists[0] ?? []);
    for (const one of listeners) append(listened, one, sources);
  }

  return (chunk: Chunk): Triggers => {
    const by = (prefix: string) =>
      joined(graph.requisitesOf(chunk).flatMap(({ kind, targets }) => (kind.startsWith(prefix) ? [targets] : [])));
    return { watch: by('watch'), onchanges: by('onchanges'), listen: joined(listened.get(chunk)) };
  };
}

/** Each once, and only those that an entry names. */
export function listsInUse({ entries, lists }: Applied): Applied['lists'] {
  if (lists === undefined) return undefined;
  const named = new Set(
    entries.flatMap(({ watch = [], onchanges = [], listen = [] }) => [...watch, ...onchanges, ...listen]),
  );
  return [...new Map(lists)].filter(([name]) => named.has(name));
}

/** Puts the keys in place of each list's name, in a baseline that is not going to be saved. */
export function spellOutLists({ entries, lists }: Applied): void {
  if (!lists?.length) return;
  const known = new Map(lists);
  const spelled = (keys?: readonly string[]): readonly string[] | undefined =>
    keys?.length === 1
      ? (known.get(keys[0] as string) ?? keys)
      : keys && [...new Set(keys.flatMap((key) => known.get(key) ?? key))];
  for (const entry of entries) {
    const { watch, onchanges, listen } = entry;
    Object.assign(entry, { watch: spelled(watch), onchanges: spelled(onchanges), listen: spelled(listen) });
  }
}
