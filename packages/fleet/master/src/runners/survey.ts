import { createHash } from 'node:crypto';
import { arg } from '@saltern/arguments';
import { str, UserError } from '@saltern/values';
import * as z from 'zod';
import { runWholeJob } from '../orchestration/whole-job.ts';
import { giveWay } from '../turns.ts';
import { targetArgument, targetingOf, targetType } from './arguments.ts';
import { type RunnerContext, type Runners, runnersNeeding } from './define.ts';

const MOST_MIB = 64;

const NEEDS = ['jobs'] as const;
const defineRunner = runnersNeeding(...NEEDS);

type Context = RunnerContext<(typeof NEEDS)[number]>;

const declared = {
  args: z.object({
    tgt: targetArgument.describe('The minions.'),
    fun: arg.text.describe('The execution function, which the caller must be allowed to run on them.'),
    args: z.array(arg.value).meta({ type: 'list' }).describe('Its positional arguments.'),
    tgt_type: targetType,
    survey_sort: z
      .enum(['up', 'down'], 'must be up or down')
      .default('down')
      .meta({ type: 'text' })
      .describe('`down` puts the largest pool first, and `up` the smallest.'),
    kwargs: arg.mapping.describe('Its keyword arguments.'),
  }),
  rest: 'args',
  keywords: 'kwargs',
} as const;

type Pool = { readonly pool: string[]; readonly result: string };

async function poolsOf(given: z.output<typeof declared.args>, context: Context): Promise<Pool[]> {
  const { jobs, requester, user, timeoutSeconds } = context;
  const calls = [{ fun: given.fun, args: given.args, kwargs: given.kwargs }];
  const request = { ...targetingOf(given), calls, compound: false, user, timeoutSeconds };
  const pools = new Map<string, Pool>();
  const { jid, minions } = await runWholeJob(jobs, request, requester);
  let length = 0;
  for (const { minion, value } of minions) {
    const result = value === undefined ? 'Minion did not return' : str(value);
    // V8 hashes only the length of a long text.
    const key = createHash('sha256').update(result, 'utf16le').digest('base64');
    if (!pools.has(key)) {
      length += result.length;
      if (length > MOST_MIB * 2 ** 20) {
        const hint = `The job has run. See: salt-run jobs.lookup_jid ${jid}`;
        throw new UserError(`The returns that differ have more than ${MOST_MIB} MiB together`, { hint });
      }
      pools.set(key, { pool: [], result });
    }
    pools.get(key)?.pool.push(minion);
    await giveWay();
  }
  const sign = given.survey_sort === 'up' ? 1 : -1;
  return [...pools.values()].sort((one, other) => sign * (one.pool.length - other.pool.length));
}

export const surveyRunners: Runners = {
  'survey.hash': defineRunner({
    doc:
      'Calls a function on minions, and pools those whose returns read the same. Those that gave none are a ' +
      'pool too. It fails if the returns that differ have more than 64 MiB together.',
    examples: ["salt-run survey.hash '*' pkg.version openssl"],
    ...declared,
    run: poolsOf,
  }),

  'survey.diff': defineRunner({
    doc: 'As `survey.hash`, and `salt-run` first prints how each later pool differs from the first.',
    examples: ["salt-run survey.diff 'web*' file.read /etc/resolv.conf"],
    ...declared,
    run: poolsOf,
  }),
};
