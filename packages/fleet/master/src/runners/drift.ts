import type { Mapping } from '@saltern/values';
import * as z from 'zod';
import { statesIn } from '../fleet/drift.ts';
import { targetArguments, targetingOf } from './arguments.ts';
import { type Runners, runnersNeeding } from './define.ts';

const UNABLE = 'Unable to report drift: it is a Salt minion, or one of an older release.';

export const driftRunners: Runners = {
  'drift.list': runnersNeeding(
    'matcher',
    'store',
  )({
    doc:
      'For each minion that has any, the states that have drifted and since when. A minion that cannot tell ' +
      'has a text.\n\n' +
      "A user sees the minions on which they may run anything. The master keeps a minion's first 1,000 " +
      'drifted states, in at most 1 MiB. `state.drift` shows all of them, with whole diffs.',
    examples: ['salt-run drift.list', "salt-run drift.list 'web*'"],
    worksIdle: true,
    args: z.object(targetArguments),
    async run(args, { matcher, requester, store }) {
      const { minions } = await matcher.search(targetingOf(args));
      const shown = requester.reachable?.(minions) ?? minions;
      const rows = new Map((await store.drift.of(shown)).map(({ minion, states }) => [minion, states]));
      const listed: Mapping = new Map();
      for (const minion of shown.filter((one) => rows.has(one)))
        listed.set(minion, rows.get(minion) ? [...statesIn(rows.get(minion)).values()] : UNABLE);
      return listed;
    },
  }),
};
