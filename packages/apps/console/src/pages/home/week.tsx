import type { DayRow, WeekAnswer } from '@saltern/overview';
import type { JSX } from 'preact';
import { numeral } from '../../parts/wording.ts';
import { addressOf } from '../../state/route.ts';

const SERIES = [
  { count: 'changed', label: 'Changed', tone: 'change', show: 'day_changed' },
  { count: 'failed', label: 'Failed', tone: 'bad', show: 'day_failed' },
  { count: 'runs', label: 'All runs', tone: 'idle', show: 'day_ran' },
] as const;

/** Of a day such as `20260307`. */
export const dayText = (day: string): string =>
  new Date(day.replace(/(....)(..)/, '$1-$2-')).toLocaleDateString('en', {
    month: 'short',
    day: 'numeric',
    timeZone: 'UTC',
  });

/** A day without runs may be one before the record began, so it has no zeros. */
function Figure({ row, series }: { row: DayRow; series: (typeof SERIES)[number] }): JSX.Element {
  const count = row[series.count];
  if (row.runs === 0) {
    return (
      <span class="faint" role="img" aria-label="No run on record" title="No run on record">
        –
      </span>
    );
  }
  if (count === 0) return <span class="faint">0</span>;
  return (
    <a
      href={addressOf('fleet', undefined, { show: series.show, day: row.day })}
      aria-label={`${series.label} on ${dayText(row.day)}: ${numeral(count)}`}
    >
      {numeral(count)}
    </a>
  );
}

/** A table, over whose columns the same figures stand as bars. */
export function Week({ days }: WeekAnswer): JSX.Element {
  const most = Math.max(1, ...days.flatMap(({ changed, failed }) => [changed, failed]));
  return (
    <div class="week">
      <table aria-label="State runs by day">
        <thead>
          <tr>
            <td />
            {days.map((row) => (
              <th key={row.day} scope="col">
                <span class="bars" aria-hidden="true">
                  {SERIES.slice(0, 2).map(({ count, tone }) => (
                    <span
                      key={count}
                      class={row[count] > 0 ? tone : 'none'}
                      style={{ height: `${(100 * row[count]) / most}%` }}
                    />
                  ))}
                </span>
                {dayText(row.day)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {SERIES.map((series) => (
            <tr key={series.count}>
              <th scope="row">
                <span class={`status ${series.tone}`}>{series.label}</span>
              </th>
              {days.map((row) => (
                <td key={row.day}>
                  <Figure row={row} series={series} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
