import { complaintOf, isDirectory, perform, type ReadContext, step } from '@saltern/kit';
import { UserError } from '@saltern/values';
import type { BootSetting, ServiceManager } from './manager.ts';

const SCRIPTS = '/etc/init.d';
const BOOT_LEVELS = ['S', '2', '3', '4', '5'];

export function openInitScripts({ host: { files, commands: reader }, log }: ReadContext): ServiceManager {
  const namesIn = (folder: string): string[] => (isDirectory(files, folder) ? files.list(folder) : []);
  const isScript = (name: string): boolean => reader.which(`${SCRIPTS}/${name}`) !== undefined;

  /** The services that have a start link (`S`) or a stop link (`K`) in a level that the machine boots into. */
  function linked(kind: 'S' | 'K'): Set<string> {
    const links = BOOT_LEVELS.flatMap((level) => namesIn(`/etc/rc${level}.d`));
    return new Set(links.filter((link) => /^[SK]\d\d/.test(link) && link[0] === kind).map((link) => link.slice(3)));
  }

  const settingIn = (started: Set<string>, name: string): BootSetting => (started.has(name) ? 'enabled' : 'disabled');

  /** service(8) gives a daemon the environment that it would have at boot. */
  const argvFor = (name: string, action: string): string[] =>
    reader.which('service') ? ['service', name, action] : [`${SCRIPTS}/${name}`, action];

  return {
    offline: false,
    isAvailable: async (name) => isScript(name),
    isRunning: async (name) =>
      isScript(name) && (await reader.query(argvFor(name, 'status'), { mergeOutput: true })).status === 0,
    bootSetting: async (name) => settingIn(linked('S'), name),
    async list() {
      const started = linked('S');
      const scripts = namesIn(SCRIPTS).filter(isScript);
      return new Map(scripts.map((name) => [name, settingIn(started, name)]));
    },
    async control({ host }, action, name) {
      if (!isScript(name)) return false;
      const result = await host.commands.run(argvFor(name, action), { cwd: '/' });
      if (result.status !== 0) log.error(`${SCRIPTS}/${name} ${action} failed: ${complaintOf(result)}`);
      return result.status === 0;
    },
    async setEnabled(context, name, enabled) {
      const run = (...argv: string[]) => perform(context, [step.run(argv)]);
      if (reader.which('update-rc.d')) {
        // `enable` only renames links that exist, which a script that was just copied in does not have.
        if (enabled && !linked('K').has(name)) await run('update-rc.d', name, 'defaults');
        await run('update-rc.d', name, enabled ? 'enable' : 'disable');
      } else if (reader.which('chkconfig')) await run('chkconfig', name, enabled ? 'on' : 'off');
      else throw new UserError('Neither update-rc.d nor chkconfig is installed');
    },
  };
}
