import { queryOrFail, type ReadContext } from '@saltern/kit';
import { isTruthy, str, UserError } from '@saltern/values';
import { replacementsIn } from '../replacements.ts';
import { openInitScripts } from './init-scripts.ts';
import type { ServiceManager } from './manager.ts';
import { withReplaced } from './replaced.ts';
import { openSystemd } from './systemd.ts';

/** With no systemd to talk to, only init scripts can be run, but systemctl still manages unit files. */
function openOffline(context: ReadContext): ServiceManager {
  const [scripts, units] = [openInitScripts(context), openSystemd(context, true)];
  return { ...units, isRunning: scripts.isRunning, listRunning: undefined, control: scripts.control };
}

/** Decided for each call, since a run may install systemd. */
function openOurs(context: ReadContext, root?: string): ServiceManager {
  const { host, settings } = context;
  if (root !== undefined) return openSystemd(context, true, root);
  const chosen = str(settings.providers.get('service') ?? '');
  if (['debian_service', 'rh_service', 'service'].includes(chosen)) return openInitScripts(context);
  if (!['systemd', 'systemd_service', ''].includes(chosen)) {
    throw new UserError(`The service provider '${chosen}' is not supported`, {
      hint: 'Use systemd or debian_service.',
    });
  }
  if (host.files.status('/run/systemd/system')) return openSystemd(context);
  return chosen !== '' || host.commands.which('systemctl') ? openOffline(context) : openInitScripts(context);
}

/** The tree's functions know of no other root. */
export function servicesOf(context: ReadContext, root?: string): ServiceManager {
  const [ours, replacements] = [openOurs(context, root), replacementsIn(context)];
  return replacements && root === undefined ? withReplaced(ours, replacements) : ours;
}

/** `sig` stands in for the `status` that some init scripts lack. */
export async function isRunning(context: ReadContext, name: string, sig?: string): Promise<boolean> {
  const [{ host }, own] = [context, replacementsIn(context)];
  if (sig !== undefined && own?.functions.has('status')) return isTruthy(await own.call('status', [name, sig]));
  if (sig === undefined || host.files.status('/run/systemd/system')) return servicesOf(context).isRunning(name);
  const pids = await queryOrFail(host.commands, ['pgrep', '--full', '--', sig], { allow: [1] });
  return pids.split('\n').some((pid) => pid !== '' && Number(pid) !== host.process.pid);
}
