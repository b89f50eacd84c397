import type { PlanRow } from '@saltern/overview';
import type { JSX } from 'preact';
import { type Column, LongTable } from '../../parts/long-table.tsx';
import { Ago, Status } from '../../parts/marks.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { PageHeading } from '../../parts/page-heading.tsx';
import { numeral, startOfJid, type Wording } from '../../parts/wording.ts';
import { useMay } from '../../rights.ts';
import { addressOf } from '../../state/route.ts';
import { useRunner } from '../../state/use-query.ts';

export const subjectOf = (plan: PlanRow): string =>
  plan.sls || (/^state\.(apply|highstate)$/.test(plan.function) ? 'the highstate' : plan.function);

export function standingOf({ applied_by, changing }: PlanRow): Wording {
  if (applied_by !== undefined) return [`Applied by ${applied_by}`, 'change'];
  return changing > 0 ? ['Not applied', 'doubt'] : ['Nothing to apply', 'void'];
}

const COLUMNS: readonly Column<PlanRow>[] = [
  {
    title: 'Plan for',
    cell: (plan, tabIndex) => (
      <a class="name" href={addressOf('plans', plan.id)} tabIndex={tabIndex} title={plan.id}>
        {subjectOf(plan)}
      </a>
    ),
  },
  { title: 'Status', width: '25%', cell: (plan) => <Status of={standingOf(plan)} /> },
  {
    title: 'Minions to change',
    width: '10rem',
    cell: (plan) => `${numeral(plan.changing)} of ${numeral(plan.minions)}`,
  },
  { title: 'Author', width: '15%', cell: ({ user }) => user },
  { title: 'Made', width: '7rem', cell: ({ id }) => <Ago ms={startOfJid(id)} /> },
];

export function PlansPage(): JSX.Element {
  const plans = useRunner<PlanRow[]>('overview.plans', {}, { everyMs: 5000 });
  const may = useMay();
  return (
    <>
      <PageHeading title="Plans">
        {may.plan && (
          <div class="buttons">
            <a class="button" href={addressOf('plans', 'new')}>
              Make a plan
            </a>
          </div>
        )}
      </PageHeading>
      <Loaded query={plans}>
        {(rows) =>
          rows.length > 0 ? (
            <LongTable label="Plans" items={rows} columns={COLUMNS} keyOf={({ id }) => id} />
          ) : (
            <Empty title="No plans that you may see">
              A plan shows what a state run would change, and lasts a day. To see another user's, you need{' '}
              <code>'@plan'</code> and the right to run it.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
