import { mkdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { writeAtomically } from '@saltern/disk';
import { UserError } from '@saltern/values';
import { Argument } from 'commander';
import { type CommonFlags, createCommand, parseCommand } from '../flags/command.ts';
import { writeError, writeOut } from '../output/streams.ts';
import { ownCommand } from '../own-command.ts';

type ServiceFlags = CommonFlags & { readonly root: string; readonly saltName?: true };

const ROLES = {
  master: ['# One for each minion.', 'LimitNOFILE=131072'],
  api: ['# It reads its certificate again.', 'ExecReload=/bin/kill -HUP $MAINPID', 'LimitNOFILE=16384'],
  minion: [
    '# Jobs outlive the daemon, so that a state can restart or upgrade it.',
    'KillMode=process',
    'OOMPolicy=continue',
  ],
};

/** One word of a unit's command line, in which systemd would expand `%` and `$`. */
function unitWord(word: string): string {
  if (/\p{Cc}/u.test(word)) throw new UserError('A path in a unit cannot hold control characters');
  const escaped = word.replace(/[\\"]/g, '\\$&').replace(/[%$]/g, '$&$&');
  return /^[\w/.@+-]+$/.test(word) ? word : `"${escaped}"`;
}

function unitOf(role: keyof typeof ROLES, command: readonly string[], saltName: boolean): string {
  const sections = [
    ['[Unit]', `Description=Saltern ${role}`, 'After=network.target', 'StartLimitIntervalSec=0'],
    [
      '[Service]',
      'Type=exec',
      `ExecStart=${command.map(unitWord).join(' ')}`,
      'Restart=always',
      'RestartSec=2',
      ...ROLES[role],
    ],
    ['[Install]', 'WantedBy=multi-user.target', ...(saltName ? [`Alias=salt-${role}.service`] : [])],
  ];
  return `${sections.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

/** The first part of a path that somebody other than root could replace. */
function openToOthers(path: string): string | undefined {
  const { uid, mode } = statSync(path);
  if (uid !== 0 || (mode & 0o1002) === 0o002) return path;
  return path === '/' ? undefined : openToOthers(dirname(path));
}

export async function run(argv: string[]): Promise<number> {
  const command = createCommand('saltern service', 'Writes the systemd unit that runs a daemon of this installation.')
    .addArgument(new Argument('<action>').choices(['install', 'print']))
    .addArgument(new Argument('<daemon>').choices(Object.keys(ROLES)))
    .option('--root <folder>', 'Install under this folder, as for an image', '/')
    .option('--salt-name', "Also answer to Salt's name, such as salt-minion.service, for trees that manage it");
  const { flags, operands } = parseCommand<ServiceFlags>(command, argv);
  const [action, role] = operands as [string, keyof typeof ROLES];
  const passed = Object.entries({
    '-c': flags.configDir && resolve(flags.configDir),
    '-l': flags.logLevel,
    '--log-format': flags.logFormat,
    '--log-file': flags.logFile && resolve(flags.logFile),
    '--log-file-level': flags.logFileLevel,
  });
  const daemon = ownCommand(role);
  const unit = unitOf(
    role,
    [...daemon, ...passed.flatMap(([flag, value]) => (value ? [flag, value] : []))],
    flags.saltName === true,
  );
  for (const open of daemon.slice(0, 2).flatMap((path) => openToOthers(path) ?? [])) {
    writeError(`Warning: the service runs as root, but ${open} can be changed by another user.\n`);
  }
  if (action === 'print') {
    writeOut(unit);
    return 0;
  }
  const file = join(flags.root, `etc/systemd/system/saltern-${role}.service`);
  mkdirSync(dirname(file), { recursive: true });
  writeAtomically(file, unit, { mode: 0o644 });
  writeOut(
    `Wrote ${file}. To start it now and at boot:\n  systemctl daemon-reload && systemctl enable --now saltern-${role}\n`,
  );
  return 0;
}
