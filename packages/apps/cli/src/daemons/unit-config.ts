import { userInfo } from 'node:os';
import { type ConfigSource, loadMasterConfig, type MasterConfig } from '@saltern/config';
import { errorCode, messageOf, UserError } from '@saltern/values';
import { wholeConfig } from '../whole-config.ts';
import { isInOwnUnit } from './supervisor.ts';

/** The config of the master or the API. Where their unit has taken root's rights from them, they must do without. */
export async function loadUsableConfig(role: 'master' | 'api', source: ConfigSource): Promise<MasterConfig> {
  if (!isInOwnUnit || process.geteuid?.() === 0) return wholeConfig(loadMasterConfig, source);
  const { username } = userInfo();
  const config = await wholeConfig(loadMasterConfig, source).catch((cause) => {
    if (errorCode(cause) !== 'EACCES') throw cause;
    throw new UserError(`The user ${username} may not read the config: ${messageOf(cause)}`, {
      hint: `Open it to that user's group, or run: saltern service install ${role} --user root`,
    });
  });
  (await import('./needed-rights.ts')).assertHasRights(role, config.settings, username);
  return config;
}
