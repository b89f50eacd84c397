import type { JSX } from 'preact';
import { runner } from '../../api/calls.ts';
import type { Reviver } from '../../api/http.ts';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { TextFilter, textFilterOf } from '../../parts/text-filter.tsx';
import { useQuery, useRunner } from '../../state/use-query.ts';
import { ValueTable } from './value-table.tsx';

/** A class's name, or that name over what it includes. */
type Branch = string | Readonly<Record<string, readonly Branch[]>>;
type Explained = Readonly<Record<string, { value: unknown; from: string[]; overrides: string[] }>>;

const NOT_IN_USE = 'saltclass is in neither';

/** Numbers stay as the master wrote them: JavaScript would round a long one, and drop the `.0` of a float. */
const keepDigits: Reviver = (_key, value, context) => (typeof value === 'number' ? (context?.source ?? value) : value);

function textOf(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(textOf).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return String(value);
  return `{${Object.entries(value)
    .map(([key, item]) => `${key}: ${textOf(item)}`)
    .join(', ')}}`;
}

function Branches({ branches }: { branches: readonly Branch[] }): JSX.Element {
  const classes = branches.flatMap((branch): [string, readonly Branch[]][] =>
    typeof branch === 'string' ? [[branch, []]] : Object.entries(branch),
  );
  return (
    <ul>
      {classes.map(([name, included], place) => (
        <li key={place}>
          <code>{name}</code>
          {included.length > 0 && <Branches branches={included} />}
        </li>
      ))}
    </ul>
  );
}

function Values({ id, query }: { id: string; query: URLSearchParams }): JSX.Element {
  const explained = useQuery(id, (signal) =>
    runner<Explained>('saltclass.explain', { minion: id }, { signal, reviver: keepDigits }),
  );
  const fits = textFilterOf(query);
  const rowsOf = (values: Explained): [string, string, JSX.Element][] =>
    Object.entries(values)
      .filter(([path, { value, from, overrides }]) => fits(path, textOf(value), ...from, ...overrides))
      .map(([path, { value, from, overrides }]) => [
        path,
        textOf(value),
        <>
          {from.map((file) => (
            <div key={file}>{file}</div>
          ))}
          {overrides.map((file) => (
            <div key={file} class="faint">
              overrides {file}
            </div>
          ))}
        </>,
      ]);
  return (
    <section class="card panel" aria-label="Values">
      <header>
        <h2>Values</h2>
        <TextFilter label="Find a key, value or file" />
      </header>
      <Loaded query={explained}>
        {(values) => <ValueTable titles={['Key', 'Value', 'Set by']} rows={rowsOf(values)} />}
      </Loaded>
    </section>
  );
}

/** Compiled when the page asks, so it shows the files as they are now. */
export function Classes({ id, query }: { id: string; query: URLSearchParams }): JSX.Element {
  const tree = useRunner<Record<string, readonly Branch[]>>('saltclass.tree', { minion: id });
  if (tree.fault?.message.includes(NOT_IN_USE)) {
    return (
      <Empty title="This master does not use saltclass">
        Classes come from <code>saltclass</code> in <code>ext_pillar</code> or <code>master_tops</code>.
      </Empty>
    );
  }
  return (
    <div class="split narrow-first">
      <section class="card panel" aria-label="Class tree">
        <header>
          <h2>Class tree</h2>
        </header>
        <Loaded query={tree}>
          {(nodes) => (
            <div class="class-tree">
              <Branches branches={[nodes]} />
            </div>
          )}
        </Loaded>
      </section>
      <Values id={id} query={query} />
    </div>
  );
}
