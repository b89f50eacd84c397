import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

/** As in `tables.css`. */
const ROW_PX = 34;
const SPARE_ROWS = 8;

const LONGEST_NAME = 80;
/** Of a column that has no width, or only a share. */
const LEAST_WIDTH = '9rem';

/** The width of a column that shows each of these names whole: names often differ only at their ends. */
export function widthOfNames(names: readonly string[]): string {
  const longest = names.reduce((most, { length }) => Math.max(most, length), 12);
  return `${Math.min(longest, LONGEST_NAME) * 0.5 + 1}rem`;
}

const leastWidthOf = ({ width, leastWidth = LEAST_WIDTH }: Pick<Column<never>, 'width' | 'leastWidth'>): string =>
  width === undefined || width.endsWith('%') ? leastWidth : width;

export interface Column<Item> {
  readonly title: string;
  /** A CSS length. Columns without one share the rest. */
  readonly width?: string;
  /** For one that shares the rest. Where the columns do not fit, the table scrolls sideways. */
  readonly leastWidth?: string;
  /** Links and buttons take `tabIndex`, so that Tab stops at one row and not at thousands. */
  cell(item: Item, tabIndex: number): ComponentChildren;
}

interface Props<Item> {
  readonly label: string;
  readonly items: readonly Item[];
  readonly columns: readonly Column<Item>[];
  keyOf(item: Item): string;
  /** The key of the row to mark. */
  readonly current?: string;
  onShow?(items: readonly Item[]): void;
}

function placeAfter(key: string, place: number, pageRows: number): number | undefined {
  const steps: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: pageRows, PageUp: -pageRows };
  if (key === 'Home' || key === 'End') return key === 'Home' ? 0 : Infinity;
  return steps[key] === undefined ? undefined : place + steps[key];
}

/** A table of which only the rows in sight exist. Arrows, Page Up and Down, Home and End move among all of them. */
export function LongTable<Item>({ label, items, columns, keyOf, current, onShow }: Props<Item>): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const [topRow, setTopRow] = useState(0);
  const [pageRows, setPageRows] = useState(20);
  const [visited, setVisited] = useState(0);
  const toFocus = useRef<number | undefined>(undefined);

  const first = Math.max(0, Math.min(topRow, items.length - pageRows) - SPARE_ROWS);
  const shown = items.slice(first, first + pageRows + 2 * SPARE_ROWS);
  const tabStop = visited >= first && visited < first + shown.length ? visited : Math.min(topRow, items.length - 1);

  useLayoutEffect(() => {
    const box = scroller.current as HTMLDivElement;
    const observer = new ResizeObserver(() => setPageRows(Math.max(1, Math.floor(box.clientHeight / ROW_PX) - 1)));
    observer.observe(box);
    return () => observer.disconnect();
  }, []);

  useEffect(() => onShow?.(shown));

  function focusWanted(): void {
    if (toFocus.current === undefined) return;
    const control = scroller.current?.querySelector<HTMLElement>(
      `[aria-rowindex="${toFocus.current + 2}"] :is(a, button)`,
    );
    if (!control) return;
    toFocus.current = undefined;
    control.focus({ preventScroll: true });
  }
  useLayoutEffect(focusWanted);

  function reveal(place: number): void {
    const box = scroller.current as HTMLDivElement;
    // The heading covers one row.
    const lowest = (place + 2) * ROW_PX - box.clientHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, lowest), place * ROW_PX);
    setTopRow(Math.floor(box.scrollTop / ROW_PX));
  }

  useLayoutEffect(() => {
    const place = current === undefined ? -1 : items.findIndex((item) => keyOf(item) === current);
    if (place < 0) return;
    reveal(place);
    setVisited(place);
  }, [current]);

  function onKeyDown(event: KeyboardEvent, from: number): void {
    const wanted = placeAfter(event.key, from, pageRows);
    if (wanted === undefined) return;
    event.preventDefault();
    toFocus.current = Math.max(0, Math.min(wanted, items.length - 1));
    reveal(toFocus.current);
    focusWanted();
  }

  return (
    <div
      class="card long-table"
      ref={scroller}
      onScroll={(event) => setTopRow(Math.floor(event.currentTarget.scrollTop / ROW_PX))}
    >
      <table
        aria-label={label}
        aria-rowcount={items.length + 1}
        style={{ minWidth: `calc(${columns.map(leastWidthOf).join(' + ')})` }}
      >
        <thead>
          <tr aria-rowindex={1}>
            {columns.map(({ title, width }, place) => (
              <th key={place} scope="col" style={{ width }}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody
          style={{
            '--above': `${first * ROW_PX}px`,
            '--below': `${(items.length - first - shown.length) * ROW_PX}px`,
          }}
        >
          {shown.map((item, offset) => (
            <tr
              key={keyOf(item)}
              aria-rowindex={first + offset + 2}
              class={keyOf(item) === current ? 'current' : undefined}
              onKeyDown={(event) => onKeyDown(event, first + offset)}
              onFocusIn={() => setVisited(first + offset)}
            >
              {columns.map(({ cell }, place) => (
                <td key={place}>{cell(item, first + offset === tabStop ? 0 : -1)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
