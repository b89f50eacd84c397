import { arg } from '@saltern/arguments';
import { flag, setting } from './setting.ts';

/** What minions may ask of the master beyond their own files and pillar. */
export const peerSettings = {
  peer: setting(() => arg.mapping, new Map(), 'Patterns of minions, and the functions that they may call on others.'),
  peer_run: setting(() => arg.mapping, new Map(), 'Patterns of minions, and the runners that they may call.'),
  allow_minion_key_revoke: setting(flag, true, 'A minion may have its own key deleted, with `saltutil.revoke_auth`.'),
  file_recv: setting(flag, false, 'Minions may send files to the master with `cp.push`.'),
  file_recv_max_size: setting(() => arg.count, 100, 'The largest such file, in MiB.'),
};
