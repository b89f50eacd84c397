import { arg } from '@saltern/arguments';
import { flag, setting } from './setting.ts';

/** What minions may ask of the master beyond their own files and pillar. */
export const peerSettings = {
  peer: setting(
    () => arg.mapping,
    new Map(),
    'Patterns of minions, and the functions that they may call on others. A minion may make 1,000 calls at ' +
      'once and then 10 a second, each with 1 MiB of arguments, and have 100 jobs under way. The jobs are ' +
      'stored under the user `peer:ID`. Salt minions behind the gateway wait 50 seconds at most.',
  ),
  peer_run: setting(() => arg.mapping, new Map(), 'Patterns of minions, and the runners that they may call.'),
  allow_minion_key_revoke: setting(
    flag,
    true,
    'A minion may have its own key deleted, with `saltutil.revoke_auth`. Stop its daemon first, or that ' +
      'offers the key again.',
  ),
  file_recv: setting(
    flag,
    false,
    'Minions may send files with `cp.push`, to `minions/ID/files/` in `cachedir` and nowhere else. Only the ' +
      "master's user can read them, and a file appears whole or not at all. In a cluster it is only on the " +
      'master that the minion was connected to.',
  ),
  file_recv_max_size: setting(() => arg.count, 100, 'The largest such file, in MiB.'),
};
