import type { ComponentChildren, JSX } from 'preact';
import { Empty } from '../../parts/notices.tsx';
import { numeral } from '../../parts/wording.ts';

/** Values wrap, so rows differ in height and all of them exist at once. */
const MOST_ROWS = 1000;

interface Props {
  readonly titles: readonly string[];
  readonly rows: readonly (readonly [path: string, ...cells: ComponentChildren[]])[];
}

export function ValueTable({ titles, rows }: Props): JSX.Element {
  if (rows.length === 0) return <Empty title="Nothing to show" />;
  return (
    <>
      <table class="value-table">
        <thead>
          <tr>
            {titles.map((title) => (
              <th key={title} scope="col">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, MOST_ROWS).map(([path, ...cells], place) => (
            <tr key={place}>
              <th scope="row">{path}</th>
              {cells.map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > MOST_ROWS && (
        <Empty title={`${numeral(rows.length - MOST_ROWS)} more`}>The filter above searches them all.</Empty>
      )}
    </>
  );
}
