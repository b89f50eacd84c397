import type { JSX } from 'preact';
import { Loaded } from '../../parts/notices.tsx';
import { useRunner } from '../../state/use-query.ts';

/** A class's name, or that name over what it includes. */
type Branch = string | Readonly<Record<string, readonly Branch[]>>;

const NOT_IN_USE = 'saltclass is in neither';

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

/** Nothing on a master that does not use saltclass. */
export function Classes({ id, everyMs }: { id: string; everyMs: number }): JSX.Element | null {
  const tree = useRunner<Record<string, readonly Branch[]>>('saltclass.tree', { minion: id }, { everyMs });
  if (tree.fault ? tree.fault.message.includes(NOT_IN_USE) : !tree.data) return null;
  return (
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
  );
}
