import { UserError } from '@saltern/values';

export const ROLES = ['master', 'minion', 'api'] as const;
export type Role = (typeof ROLES)[number];

/** What a config asks of the sandbox of a daemon that is not root. */
export interface Sandbox {
  readonly group: string;
  readonly writable: readonly string[];
  readonly hidden: readonly string[];
  readonly needsTmp?: boolean;
  readonly needsLowPort?: boolean;
  readonly needsShadow?: boolean;
}

export interface Unit {
  readonly role: Role;
  /** The command that starts `saltern`. */
  readonly saltern: readonly string[];
  readonly flags: readonly string[];
  readonly user: string;
  readonly sandbox?: Sandbox;
  readonly hasSaltsName: boolean;
}

/** One word of a setting, in which systemd would expand `%`. */
function unitWord(word: string): string {
  if (/\p{Cc}/u.test(word)) throw new UserError('A path in a unit cannot hold control characters');
  return /^[\w/.@+-]+$/.test(word) ? word : `"${word.replace(/[\\"]/g, '\\$&').replaceAll('%', '%%')}"`;
}

const commandLine = (words: readonly string[]): string => words.map(unitWord).join(' ').replace(/\$/g, '$&$&');

/**
 * Waits for the daemon's word, or its end. `Type=notify` would take `systemd-notify`, whose message a systemd before 246
 * may lose unless root sends it, and `NotifyAccess=all`, which lets every job speak for the daemon.
 */
const AWAIT_OUTCOME = [
  'trap "exit 0" TERM',
  'until [ -e ok ]; do [ -e /proc/$$MAINPID/stat ] && [ ! -e failed ] || exit 1; sleep 0.1; done',
];

const inStatusFolder = (...steps: string[]): string =>
  `/bin/sh -c '${['cd "$$SALTERN_STATUS_DIR" || exit 1', ...steps].join('; ')}'`;

const OF_ROLE: Record<Role, readonly string[]> = {
  master: [
    '# It waits for its database for as long as that takes.',
    'TimeoutStartSec=infinity',
    '# One for each minion.',
    'LimitNOFILE=131072',
  ],
  api: ['LimitNOFILE=16384'],
  minion: [
    '# Jobs outlive the daemon, so that a state can restart or upgrade it.',
    'KillMode=process',
    'OOMPolicy=continue',
  ],
};

/** V8 needs memory that it can write and run, and grains read /proc. An older systemd skips what it does not know. */
const RESTRICTIONS = [
  ...['NoNewPrivileges', 'PrivateDevices', 'ProtectClock', 'ProtectControlGroups', 'ProtectHostname'],
  ...['ProtectKernelLogs', 'ProtectKernelModules', 'ProtectKernelTunables', 'LockPersonality', 'RemoveIPC'],
  ...['RestrictNamespaces', 'RestrictRealtime', 'RestrictSUIDSGID'],
].map((name) => `${name}=yes`);

/**
 * The daemon's process is root's until it has run its program, and so hidden too: the wait for its word would take it
 * for dead. `Type=exec` begins that wait later, and every systemd that has `ProtectProc` knows it.
 */
const HIDING_PROCESSES = ['ProtectProc=invisible', 'Type=exec'];

function sandboxLines(role: Role, user: string, sandbox: Sandbox): string[] {
  const paths = (name: string, given: readonly string[]): string[] =>
    [...new Set(given)].map((path) => `${name}=${unitWord(`-${path}`)}`);
  const capability = sandbox.needsLowPort ? 'CAP_NET_BIND_SERVICE' : '';
  return [
    `User=${user}`,
    `Group=${sandbox.group}`,
    ...(sandbox.needsShadow ? ['# For PAM to check local passwords.', 'SupplementaryGroups=shadow'] : []),
    'UMask=0077',
    `CapabilityBoundingSet=${capability}`,
    ...(capability ? [`AmbientCapabilities=${capability}`] : []),
    // Where a config has the master write, such as the file of a returner, is not known here.
    `ProtectSystem=${role === 'api' ? 'strict' : 'full'}`,
    'ProtectHome=read-only',
    ...paths('ReadWritePaths', sandbox.writable),
    ...paths('InaccessiblePaths', sandbox.hidden),
    ...(sandbox.needsTmp ? [] : ['PrivateTmp=yes']),
    ...RESTRICTIONS,
    // The master must see whether a command of root's that holds the store's lock is alive.
    ...(role === 'api' ? HIDING_PROCESSES : []),
    'RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK',
    'SystemCallArchitectures=native',
    'SystemCallFilter=@system-service',
    'SystemCallErrorNumber=EPERM',
  ];
}

export function unitText({ role, saltern, flags, user, sandbox, hasSaltsName }: Unit): string {
  const prepare = `+${commandLine([...saltern, 'service', 'prepare', role, '--user', user, ...flags])}`;
  const reload = inStatusFolder('rm -f ok failed', 'kill -HUP $$MAINPID', ...AWAIT_OUTCOME);
  const sections = [
    [
      '[Unit]',
      `Description=Saltern ${role}`,
      'After=network.target',
      ...(role === 'api' ? ['ReloadPropagatedFrom=saltern-master.service'] : []),
      'StartLimitIntervalSec=0',
    ],
    [
      '[Service]',
      ...(role === 'minion' ? [] : [`ExecStartPre=${prepare}`]),
      `ExecStart=${commandLine([...saltern, role, ...flags])}`,
      '# The start is over when the daemon serves.',
      `ExecStartPost=${inStatusFolder(...AWAIT_OUTCOME)}`,
      ...(role === 'minion' ? [] : [`ExecReload=${prepare}`, `ExecReload=${reload}`]),
      `RuntimeDirectory=saltern-${role}`,
      `Environment=SALTERN_STATUS_DIR=%t/saltern-${role}`,
      'Restart=always',
      'RestartSec=2',
      `SyslogIdentifier=salt-${role}`,
      '# A line of the log has its own priority. Any other tells why the daemon ends.',
      'SyslogLevel=err',
      ...OF_ROLE[role],
    ],
    ...(sandbox ? [sandboxLines(role, user, sandbox)] : []),
    ['[Install]', 'WantedBy=multi-user.target', ...(hasSaltsName ? [`Alias=salt-${role}.service`] : [])],
  ];
  return `${sections.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}
