import type { Call } from '@saltern/client';
import { type Mapping, mapping } from '@saltern/values';
import { notAllowed } from '../access/principal.ts';
import { passes } from '../operating/rights.ts';
import type { RunnerContext } from '../runners/define.ts';
import { requireAccepted } from './fleet.ts';

type Context = RunnerContext<'data' | 'keys' | 'settings'>;

/** Whether the caller could read the minion's pillar in another way. */
async function mayRead(minion: string, { requester }: Context): Promise<boolean> {
  const call = (fun: string, ...args: string[]): Call => ({ fun, args, kwargs: new Map() });
  return (
    (await passes(() => requester.assertMayCall('runner', call('pillar.show_pillar', minion)))) ||
    (await passes(() => requester.assertMayRun([call('pillar.items')], [minion])))
  );
}

/** A `PillarAnswer`. The render worker masks, so values that are not to be shown never come into this process. */
export async function pillarOf(minion: string, reveals: boolean, context: Context): Promise<Mapping> {
  const { data, settings, user } = context;
  requireAccepted(minion, context);
  const mayReveal = await mayRead(minion, context);
  if (reveals && !mayReveal) throw notAllowed(user, `see the pillar values of ${minion}`);
  const row = data.rows.get(minion);
  const compiled = await data.render(minion, {
    kind: 'explainedPillar',
    saltenv: row?.saltenv ?? undefined,
    pillarenv: row?.pillarenv ?? undefined,
    kept: row && data.packedPillarOf(minion),
    isMasked: !reveals,
  });
  const facts = mapping({ compiled_ms: Date.now(), may_reveal: mayReveal, is_cached: settings.pillar_cache });
  return new Map([...(compiled as Mapping), ...facts]);
}
