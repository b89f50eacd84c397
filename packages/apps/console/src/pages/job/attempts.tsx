import type { AttemptsAnswer, JobAnswer } from '@saltern/overview';
import { runner } from '../../api/calls.ts';
import type { Fact } from '../../parts/page-heading.tsx';
import { addressOf } from '../../state/route.ts';
import { useQuery } from '../../state/use-query.ts';

/** The rollout that this one retries, and the one that retries it. */
type Attempts = { readonly earlier?: string; readonly later?: string };

export function useAttempts({ jid, batched }: JobAnswer): Attempts {
  const { data: jids = [] } = useQuery(
    jid,
    async (signal) => (batched ? (await runner<AttemptsAnswer>('overview.attempts', { jid }, { signal })).jids : []),
    { on: /^salt\/batch\/\d+\/new$/, everyMs: 15_000 },
  );
  return { earlier: jids.findLast((other) => other < jid), later: jids.find((other) => other > jid) };
}

export const factsOfAttempts = ({ earlier, later }: Attempts): Fact[] =>
  Object.entries({ 'Retry of': earlier, 'Retried as': later }).map(([name, jid]) => [
    name,
    jid && (
      <a href={addressOf('rollouts', jid)}>
        <code>{jid}</code>
      </a>
    ),
  ]);
