import { arg } from '@saltern/arguments';
import { flag, optional, setting, texts } from './setting.ts';

export const mastersSettings = {
  master: setting(
    texts,
    ['salt'],
    'The master, as `host` or `host:port`; or a list of the masters of one cluster. The port is that ' +
      "master's `bus_port`. Of several, one that does not answer within a second on the next port is passed " +
      'over.',
  ),
  master_type: setting(
    () => arg.oneOf('str', 'failover', 'distributed', 'func', 'disable'),
    'str',
    'With `failover`, masters are tried in the order of their list. A minion with a master refuses `func` and `disable`.',
  ),
  random_master: optional(
    flag,
    'Whether minions spread over their masters. They do, unless `master_type` is `failover`.',
  ),
  master_shuffle: optional(flag, 'The older name of `random_master`.'),
  master_alive_interval: setting(
    () => arg.seconds,
    0,
    'How often a master is checked; it then has twice as long to answer. 0 stands for 5 with several masters. One alone is given 15 and 15.',
  ),
  master_failback: setting(
    flag,
    false,
    'The daemon goes back to its first choice of master when that answers again. That evens out the load, ' +
      'but a job that is sent during the move may find the minion not connected.',
  ),
  master_failback_interval: setting(
    () => arg.seconds,
    0,
    'How often it looks, for `master_failback`. 0 stands for 60.',
  ),
};
