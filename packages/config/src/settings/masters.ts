import { kind } from './kinds.ts';

export const mastersSettings = {
  master: kind
    .listOf(kind.text)
    .default(['salt'])
    .describe('The master, as `host` or `host:port`; or a list of the masters of one cluster.'),
  master_type: kind
    .oneOf('str', 'failover', 'distributed', 'func', 'disable')
    .default('str')
    .describe(
      'With `failover`, masters are tried in the order of their list. A minion with a master refuses `func` and `disable`.',
    ),
  random_master: kind.flag
    .optional()
    .describe('Whether minions spread over their masters. They do, unless `master_type` is `failover`.'),
  master_shuffle: kind.flag.optional().describe('The older name of `random_master`.'),
  master_alive_interval: kind.seconds
    .default(0)
    .describe(
      'How often a master is checked; it then has twice as long to answer. 0 stands for 5 with several masters. One alone is given 15 and 15.',
    ),
  master_failback: kind.flag
    .default(false)
    .describe('The daemon goes back to its first choice of master when that answers again.'),
  master_failback_interval: kind.seconds
    .default(0)
    .describe('How often it looks, for `master_failback`. 0 stands for 60.'),
};
