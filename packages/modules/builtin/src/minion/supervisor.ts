import { join } from 'node:path';
import { minionDaemonOf } from '@saltern/config';
import { type Context, linesOf, queryOrFail, runOrFail } from '@saltern/kit';
import { quoteShellWord } from '@saltern/text';
import { becomesTrue } from './daemon.ts';

/** What starts the minion daemon on this host. */
export interface Supervisor {
  /** The file of its unit, which a package may replace. */
  readonly unitFile?: string;
  /** Has the script run and the daemon restart, should this process or the host go down. Gives the way to stop that. */
  runInOurPlace(script: string): Promise<() => Promise<void>>;
  /** Neither waits for the new daemon. The second is for one that may hang, or be gone. */
  restart(): Promise<void>;
  restartByForce(): Promise<void>;
  /** What the daemon has warned of since the upgrade began, and systemd about it. */
  complaints(): Promise<string[]>;
  /** For the master and the API, if they run from this installation too. */
  restartOthers(): Promise<void>;
}

const MOST_LINES = 20;
const DYING_SECONDS = 5;

async function propertiesOf({ host }: Context, unit: string): Promise<Map<string, string>> {
  const argv = ['systemctl', 'show', '--property=MainPID,FragmentPath', '--', unit];
  const lines = linesOf(await queryOrFail(host.commands, argv));
  return new Map(lines.map((line) => [line.slice(0, line.indexOf('=')), line.slice(line.indexOf('=') + 1)]));
}

function systemd(context: Context, unit: string, unitFile: string | undefined, node: string): Supervisor {
  const { files, commands, process } = context.host;
  const systemctl = async (...words: string[]): Promise<void> =>
    void (await runOrFail(commands, ['systemctl', ...words]));
  const restart = (): Promise<void> => systemctl('restart', '--no-block', '--', unit);
  const mainPidOf = async (name: string): Promise<number> => Number((await propertiesOf(context, name)).get('MainPID'));
  const since = Math.floor(Date.now() / 1000);
  return {
    unitFile,
    async runInOurPlace(script) {
      const folder = `/etc/systemd/system/${unit}.d`;
      const own = [`${folder}/upgrade.conf`, `${folder}/upgrade.sh`, `/run/${unit}.upgrade`] as const;
      const [dropIn, scriptFile, watcher] = own;
      // The watcher's file is gone after a reboot, when another process may have this number.
      const isWatched = `[ -e ${quoteShellWord(watcher)} ]`;
      const isUnderWay = `${isWatched} && [ -d /proc/${process.pid} ]`;
      const watching = [
        `while ${isUnderWay}; do sleep 1; done`,
        `! ${isWatched} || systemctl restart --no-block -- ${quoteShellWord(unit)}`,
      ];
      const lines = [
        `${isUnderWay} && exit`,
        script,
        `rm -f ${own.map(quoteShellWord).join(' ')}`,
        `rmdir --ignore-fail-on-non-empty ${quoteShellWord(folder)}`,
        'systemctl daemon-reload',
      ];
      if (!files.status(folder)) files.makeDirectory(folder, { mode: 0o755 });
      files.replace(watcher, `${watching.join('\n')}\n`, { mode: 0o600 });
      files.replace(scriptFile, `${lines.join('\n')}\n`, { mode: 0o600 });
      files.replace(dropIn, '[Service]\nExecStartPre=-/bin/sh /etc/systemd/system/%n.d/upgrade.sh\n', { mode: 0o644 });
      await systemctl('daemon-reload');
      // A new daemon that hangs, or one that works, would not be started again for weeks.
      await runOrFail(commands, ['systemd-run', '--quiet', '--', '/bin/sh', watcher]);
      return async () => {
        for (const path of own) files.remove(path);
        if (files.status(folder) && files.list(folder).length === 0) files.removeDirectory(folder);
        await systemctl('daemon-reload');
      };
    },
    async restart() {
      await systemctl('daemon-reload');
      await restart();
    },
    async restartByForce() {
      const pid = await mainPidOf(unit);
      if (pid > 0) process.signal(pid, 'SIGKILL');
      await commands.run(['systemctl', 'reset-failed', '--', unit]);
      await restart();
    },
    async complaints() {
      const argv = [
        'journalctl',
        '--quiet',
        '--output=cat',
        '--priority=warning',
        `--since=@${since}`,
        `--unit=${unit}`,
      ];
      // Each of systemd's tries says the same.
      return [...new Set(linesOf((await commands.query(argv)).stdout))].slice(0, MOST_LINES);
    },
    async restartOthers() {
      for (const other of ['saltern-master.service', 'saltern-api.service']) {
        const shown = await queryOrFail(commands, ['systemctl', 'show', '--property=ExecStart', other]);
        if (shown.includes(node)) await systemctl('try-restart', '--no-block', other);
      }
    },
  };
}

/** On SIGUSR2 the daemon starts its successor, or exits for whatever runs it to do so. */
function none({ host, settings }: Context, pid: number, command: readonly string[]): Supervisor {
  return {
    runInOurPlace: async () => async () => {},
    restart: async () => void host.process.signal(pid, 'SIGUSR2'),
    async restartByForce() {
      const daemon = minionDaemonOf(settings);
      if (daemon) host.process.signal(daemon.pid, 'SIGKILL');
      await becomesTrue(() => !minionDaemonOf(settings), DYING_SECONDS);
      await host.commands.launch([...command, 'minion', '--daemon', '--config-dir', settings.config_dir]);
    },
    complaints: async () => [],
    restartOthers: async () => {},
  };
}

/** The command that runs an installation's `saltern`, wherever it lies. */
export const salternIn = (root: string): [node: string, script: string] => [
  join(root, 'node/bin/node'),
  join(root, 'dist/bin/saltern'),
];

export async function supervisorOf(context: Context, pid: number, root: string): Promise<Supervisor> {
  const { files } = context.host;
  const groups = files.status('/run/systemd/system') ? files.readKernelFile(`/proc/${pid}/cgroup`).toString() : '';
  // A user's own systemd has its units below user.slice.
  const unit = /^\d+:(?:name=systemd)?:\/(?!user\.slice)(?:.*\/)?([^/\n]+\.service)$/m.exec(groups)?.[1];
  const properties = unit && (await propertiesOf(context, unit));
  if (!properties || properties.get('MainPID') !== String(pid)) return none(context, pid, salternIn(root));
  return systemd(context, unit, properties.get('FragmentPath'), salternIn(root)[0]);
}
