import { join } from 'node:path';
import type { MasterSettings } from '@saltern/config';
import { isWithin } from '@saltern/text';
import { UserError } from '@saltern/values';
import { behindRootsLink, ownerOf } from './hand-over.ts';
import { salternPath } from './own-command.ts';

/** Salt's master trusts what is in its folders, and loads code from `extmods`. */
const MARKS_OF_SALT = ['master.pem', '.root_key', 'extmods', 'master_event_pub.ipc'];
const FOLDERS = ['pki_dir', 'cachedir', 'sock_dir', 'data_dir'] as const;
const OF_THE_MINION = ['/etc/salt/pki', '/var/cache/salt', '/var/run/salt', '/run/salt', '/var/lib/saltern'].map(
  (parent) => join(parent, 'minion'),
);

/** The master's user must get nothing that root, or another's daemon, takes for its config or its code. */
export function refuseSharedFolders(settings: MasterSettings, uid: number): void {
  const trusted = [settings.config_dir, salternPath(), process.execPath, ...OF_THE_MINION];
  const saltsIn = (key: (typeof FOLDERS)[number]): string[] =>
    MARKS_OF_SALT.map((name) => join(settings[key], name)).filter((path) => (ownerOf(path) ?? uid) !== uid);
  for (const key of FOLDERS) {
    const [salts] = saltsIn(key);
    const held = salts ? `Salt's ${salts}` : trusted.find((path) => isWithin(behindRootsLink(settings[key]), path));
    if (held === undefined) continue;
    const remedy = salts
      ? `If you are done with Salt, move away ${FOLDERS.flatMap(saltsIn).join(', ')}`
      : `Give '${key}' a folder of its own`;
    throw new UserError(`The master's user cannot be given ${settings[key]}, which holds ${held}`, {
      hint: `${remedy}. Or run: saltern service install master --user root`,
    });
  }
}
