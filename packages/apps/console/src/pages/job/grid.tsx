import type { TargetStatus } from '@saltern/overview';
import type { JSX } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import { TARGET_STATUSES } from '../../parts/wording.ts';

/** Each size of cell with the most minions that it serves, so that all are in sight at once. */
const SIZES = Object.entries({ named: 40, large: 500, small: 2000 });

interface Props {
  readonly minions: readonly string[];
  readonly standings: readonly TargetStatus[];
  /** The places in `minions` in the order in which they start, where that is another. */
  readonly order?: readonly number[];
  /** A place in `minions`. */
  readonly current: number;
  /** Minions in any other condition fade. */
  readonly only?: TargetStatus;
  onChoose(place: number): void;
}

/** A cell for each minion, in the order in which they start. It is one stop for Tab, and the arrows move within it. */
export function MinionGrid({ minions, standings, order, current, only, onChoose }: Props): JSX.Element {
  const grid = useRef<HTMLDivElement>(null);
  const size = SIZES.find(([, most]) => minions.length <= most)?.[0] ?? 'tiny';

  // Preact skips an element that it is given again, so a refresh costs only the cells that changed.
  const made = useMemo<{ look: string; cell: JSX.Element }[]>(() => [], [minions]);
  const cells = standings.map((standing, place) => {
    const [label, tone] = TARGET_STATUSES[standing];
    const classes = `${tone}${only && only !== standing ? ' faded' : ''}`;
    const look = `${standing} ${classes} ${place === current}`;
    if (made[place]?.look === look) return made[place].cell;
    const title = `${minions[place]}: ${label}`;
    const cell = (
      // biome-ignore lint/a11y/useFocusableInteractive: the focus stays on the list, which names its active option
      <div
        key={place}
        role="option"
        id={`cell-${place}`}
        class={classes}
        title={title}
        aria-label={title}
        aria-selected={place === current}
      >
        {size === 'named' && <span>{minions[place]}</span>}
      </div>
    );
    made[place] = { look, cell };
    return cell;
  });

  function onKeyDown(event: KeyboardEvent): void {
    const box = grid.current as HTMLDivElement;
    const across = getComputedStyle(box).gridTemplateColumns.split(' ').length;
    const at = order?.indexOf(current) ?? current;
    const steps: Record<string, number> = {
      ArrowRight: 1,
      ArrowLeft: -1,
      ArrowDown: across,
      ArrowUp: -across,
      Home: -at,
      End: minions.length - 1 - at,
    };
    const step = steps[event.key];
    if (step === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    const cell = box.children[at + step];
    cell?.scrollIntoView({ block: 'nearest' });
    if (cell) onChoose(order?.[at + step] ?? at + step);
  }

  function onClick({ target }: MouseEvent): void {
    const cell = (target as Element).closest('[role=option]');
    if (cell) onChoose(Number(cell.id.slice('cell-'.length)));
  }

  return (
    <div
      ref={grid}
      class={`minion-grid ${size}`}
      style={size === 'named' ? { '--longest-name': Math.max(...minions.map(({ length }) => length)) } : undefined}
      role="listbox"
      tabIndex={0}
      aria-label="Minions in the order in which they start"
      aria-activedescendant={`cell-${current}`}
      onKeyDown={onKeyDown}
      onClick={onClick}
    >
      {order?.map((place) => cells[place]) ?? cells}
    </div>
  );
}
