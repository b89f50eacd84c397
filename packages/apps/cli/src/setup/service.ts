import { mkdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type ConfigSource, loadMasterConfig, type MasterSettings, restoreMasterConfig } from '@saltern/config';
import { writeAtomically } from '@saltern/disk';
import { isWithin } from '@saltern/text';
import { mapping, UserError } from '@saltern/values';
import { Argument, Option } from 'commander';
import { foldersOf } from '../become-user.ts';
import { apiFilesOf } from '../daemons/api-files.ts';
import { checksLocalPasswords, pathsReadBy } from '../daemons/needed-rights.ts';
import { type CommonFlags, collect, configSource, createCommand, parseCommand } from '../flags/command.ts';
import { addHelpSection } from '../flags/help.ts';
import { accountOf, idOf, MASTER_USER } from '../hand-over.ts';
import { writeError, writeOut } from '../output/streams.ts';
import { salternPath } from '../own-command.ts';
import { wholeConfig } from '../whole-config.ts';
import { addUsers, assertObeysConfig, configuredUser, OWN_USERS, prepare, tryAsUser } from './service-users.ts';
import { ROLES, type Role, type Sandbox, type Unit, unitText } from './unit-text.ts';

interface ServiceFlags extends CommonFlags {
  readonly root: string;
  readonly saltName?: true;
  readonly user?: string;
  readonly packaged?: string[];
}

const FIRST_FREE_PORT = 1024;

/** The first part of a path that somebody other than root could replace. */
function openToOthers(path: string): string | undefined {
  const { uid, mode } = statSync(path);
  if (uid !== 0 || (mode & 0o1002) === 0o002) return path;
  return path === '/' ? undefined : openToOthers(dirname(path));
}

function sandboxOf(
  role: 'master' | 'api',
  settings: MasterSettings,
  source: ConfigSource,
  saltern: readonly string[],
): Omit<Sandbox, 'group'> {
  const isApi = role === 'api';
  const files = isApi ? apiFilesOf(settings, source).all : [settings.log_file, settings.pidfile];
  // By their folders, as a file that logrotate has replaced would lie outside the mount.
  const writable = [
    ...files.map(dirname),
    ...(isApi ? [] : [...foldersOf(settings), settings.gpg_keydir ?? []].flat()),
  ];
  const used = [...saltern, ...writable, settings.sock_dir, ...pathsReadBy(role, settings)];
  const port = isApi ? settings.rest_cherrypy?.get('port') : settings.bus_port;
  const pillar = [...settings.pillar_roots.values()].flat().filter((root) => root.startsWith('/'));
  return {
    writable: writable.filter((path) => isApi || /^\/(etc|usr|home|root)\//.test(path)),
    hidden: isApi ? pillar.filter((root) => !used.some((path) => isWithin(root, path))) : [],
    needsTmp: used.some((path) => isWithin('/tmp', path) || isWithin('/var/tmp', path)),
    needsLowPort: Number(port) < FIRST_FREE_PORT,
    needsShadow: !isApi && checksLocalPasswords(settings) && idOf('group', 'shadow') !== undefined,
  };
}

type PlannedUnit = Unit & { readonly settings?: MasterSettings };

/** A secret that only the daemon's environment has does not matter here. */
const configOf = (source: ConfigSource) => wholeConfig(loadMasterConfig, source).catch(() => loadMasterConfig(source));

async function unitOf(role: Role, flags: ServiceFlags, source: ConfigSource): Promise<PlannedUnit> {
  const passed = Object.entries({
    '-c': flags.configDir && resolve(flags.configDir),
    '-l': flags.logLevel,
    '--log-format': flags.logFormat,
    '--log-file': flags.logFile && resolve(flags.logFile),
    '--log-file-level': flags.logFileLevel,
  });
  const common = {
    role,
    saltern: flags.packaged ?? [process.execPath, salternPath()],
    flags: passed.flatMap(([flag, value]) => (value ? [flag, value] : [])),
    hasSaltsName: flags.saltName === true,
  };
  if (role === 'minion') return { ...common, user: 'root' };
  // This machine's config says nothing of a package's or an image's.
  const { settings } =
    flags.packaged || flags.root !== '/'
      ? restoreMasterConfig(mapping({ conf_file: resolve(flags.configDir ?? '/etc/salt', 'master') }))
      : await configOf(source);
  const user = flags.user ?? configuredUser(role, settings) ?? OWN_USERS[role];
  assertObeysConfig(role, settings, user);
  if (user === 'root') return { ...common, user };
  const group = user === OWN_USERS[role] ? MASTER_USER : String(accountOf(user).gid);
  return { ...common, user, settings, sandbox: { group, ...sandboxOf(role, settings, source, common.saltern) } };
}

function install(unit: PlannedUnit, root: string): void {
  const { role, user, settings, sandbox } = unit;
  for (const open of unit.saltern.flatMap((path) => openToOthers(path) ?? []))
    writeError(`Warning: root starts the service, but ${open} can be changed by another user.\n`);
  if (role !== 'minion' && root === '/') {
    addUsers();
    if (settings) tryAsUser(role, settings, user, sandbox?.needsShadow);
  }
  const file = join(root, `etc/systemd/system/saltern-${role}.service`);
  mkdirSync(dirname(file), { recursive: true });
  writeAtomically(file, unitText(unit), { mode: 0o644 });
  writeOut(
    `Wrote ${file}. To start it now and at boot:\n  systemctl daemon-reload && systemctl enable --now saltern-${role}\n` +
      `If it is running, also:\n  systemctl restart saltern-${role}\n`,
  );
  if (settings && root !== '/') writeOut('Before that, in the image: saltern service add-users\n');
}

export async function run(argv: string[]): Promise<number> {
  const command = createCommand('saltern service', 'Writes the systemd unit that runs a daemon of this installation.')
    .addArgument(
      new Argument(
        '<action>',
        'install writes the unit to /etc/systemd/system, print shows it, and add-users makes the users. Units ' +
          'run prepare themselves',
      ).choices(['install', 'print', 'add-users', 'prepare']),
    )
    .addArgument(new Argument('[daemon]', 'Whose unit it is').choices(ROLES))
    .option('--user <name>', 'With root, run the master or the API as root, and without a sandbox')
    .option('--root <folder>', 'Install under this folder, as for an image', '/')
    .option('--salt-name', "Also answer to Salt's name, such as salt-minion.service, for trees that manage it")
    .addOption(
      new Option('--packaged <word>', 'A word of the command that starts saltern').argParser(collect).hideHelp(),
    );
  addHelpSection(
    command,
    'The sandbox',
    'The master runs as saltern and the API as saltern-api, both in the group saltern. They have no ' +
      'capabilities and a /tmp of their own. They cannot write to /usr, /etc or home folders, or take a ' +
      'port below 1024. install makes the exceptions that the config needs, so run it again after you ' +
      'change a path, a port or the setting user.\n\n' +
      'Before each start the master is given pki_dir, cachedir, sock_dir, data_dir, its log and its pid ' +
      'file, with what root has put there. Where fs.protected_hardlinks is off, chown later additions ' +
      "yourself. The API gets only its logs and its pid file, and does not see pillar_roots. Root's " +
      "commands do not run outputters that the master's user has synced.",
  );
  addHelpSection(command, 'If the config has', {
    PAM:
      'install adds the group shadow, for the accounts of this machine. RHEL has no such group, and needs ' +
      '--user root',
    publisher_acl: 'Install the package acl',
    'GPG keys': 'Copy /etc/salt/gpgkeys to a folder that saltern owns, and name it in gpg_keydir',
    "Salt's files": 'Use --user root until Salt is gone. Then move away its master.pem, cache and sockets',
  });
  addHelpSection(
    command,
    'A unit of your own',
    'It may have Type=notify with NotifyAccess=all. Before systemd 246 that is reliable only for root.',
  );
  const { flags, operands } = parseCommand<ServiceFlags>(command, argv);
  const [action, role] = operands as [string, Role | undefined];
  const source = configSource(flags, { log_file: flags.logFile && resolve(flags.logFile) });
  if (action === 'add-users') addUsers();
  else if (role === undefined) throw new UserError('Name the daemon: master, minion or api');
  else if (action === 'prepare') {
    if (role === 'minion') throw new UserError("The minion's unit needs nothing prepared");
    const { settings } = role === 'api' ? await configOf(source) : loadMasterConfig(source);
    prepare(role, settings, source, flags.user ?? OWN_USERS[role]);
  } else if (flags.user !== undefined && flags.user !== 'root')
    throw new UserError('--user takes only root', { hint: "The setting 'user' names any other." });
  else if (action === 'print') writeOut(unitText(await unitOf(role, flags, source)));
  else install(await unitOf(role, flags, source), flags.root);
  return 0;
}
