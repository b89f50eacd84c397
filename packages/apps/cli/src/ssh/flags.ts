import type { LooseRecord } from '@saltern/values';
import { type Command, Option } from 'commander';
import { addSpelling, type CommonFlags, collect, createCommand, wholeNumber } from '../flags/command.ts';
import { addHelpSection } from '../flags/help.ts';
import { addNoParseFlag } from '../flags/no-parse.ts';
import { addOutputFlags, type OutputFlags, outputOverrides } from '../flags/output.ts';
import { addTargetFlags } from '../flags/target.ts';
import { type SaltFlags, saltCommand } from '../salt/flags.ts';

/** Which hosts, and how to log in to them. */
export interface ReachFlags extends CommonFlags, OutputFlags {
  readonly roster?: string;
  readonly rosterFile?: string;
  readonly maxProcs?: number;
  readonly user?: string;
  readonly passwd?: string;
  readonly askpass?: boolean;
  readonly priv?: string;
  readonly privPasswd?: string;
  readonly identitiesOnly?: boolean;
  readonly keyDeploy?: boolean;
  readonly sudo?: boolean;
  readonly ignoreHostKeys?: boolean;
  readonly noHostKeys?: boolean;
  readonly sshOption?: string[];
  readonly remotePortForwards?: string;
  readonly disableKeepalive?: boolean;
  readonly keepaliveInterval?: number;
  readonly keepaliveCountMax?: number;
  readonly preFlight?: boolean;
  readonly wipe?: boolean;
  readonly randThinDir?: boolean;
}

export interface SshFlags extends ReachFlags, SaltFlags {
  readonly rawShell?: boolean;
  readonly hosts?: boolean;
}

/** Those of `salt` that need no master. */
const FROM_SALT = new RegExp(
  '^--(preview-target|subset|batch.*|failhard|max-failures|health-.*|soak|undo-on-failure|drain|restore|' +
    'static|verbose|show-jid|summary|progress)$',
);

/** Salt's flags for what is always so: grains and the runtime are never stale, and any file of the roots can be had. */
const ALWAYS_SO = [
  '--refresh',
  '--refresh-cache',
  '-t, --regen-thin',
  '--thin',
  '--relenv',
  '--extra-filerefs <files>',
  '--hard-crash',
];

/** Salt's flags that get a warning. */
export const IGNORED = [
  ...['--min-extra-modules <names>', '--thin-extra-modules <names>', '--thin-exclude-saltexts', '--python2-bin <path>'],
  ...['--python3-bin <path>', '--update-roster', '--scan-ports <ports>', '--scan-timeout <seconds>', '--jid <id>'],
];

export function addReachFlags(command: Command): Command {
  const noHostKeys = new Option('--no-host-keys', 'Check no host keys at all');
  noHostKeys.negate = false;
  addTargetFlags(command)
    .option('--roster <kind>', 'flat, or sshconfig for the hosts of ~/.ssh/config')
    .option('--roster-file <file>', 'The flat roster, in place of /etc/salt/roster')
    .option('--max-procs <n>', 'The most hosts to work on at once (25)', wholeNumber)
    .option('--user <name>', 'Log in as this user, where the roster names none (root)')
    .option(
      '--askpass',
      'Ask for the password, for the login and for sudo. A jump host is never given it, and needs a key',
    )
    .option('--passwd <password>', 'The same, where other users of this machine may see it')
    .option('--priv <file>', 'The private key, where the roster names none')
    .option('--priv-passwd <passphrase>', "That key's passphrase")
    .option('--identities-only', "Offer none of an agent's other keys")
    .option('--key-deploy', "Add the public key to each host's authorized_keys")
    .option('--sudo', 'Run functions through sudo')
    .option(
      '-i, --ignore-host-keys',
      'Accept the key of a host that ssh does not know yet, but never one that has changed',
    )
    .addOption(noHostKeys)
    .option('--ssh-option <option>', "For ssh's -o; may be repeated", collect)
    .option('--remote-port-forwards <list>', "For ssh's -R, separated by commas")
    .option('--disable-keepalive', 'Do not probe whether a host is still there')
    .option('--keepalive-interval <seconds>', 'The time between those probes (60)', wholeNumber)
    .option('--keepalive-count-max <n>', 'How many may go unanswered (3)', wholeNumber)
    .option('--pre-flight', "Run the roster's ssh_pre_flight script, even if it has run before");
  // A roster knows ids alone, and says so to these.
  for (const option of command.options)
    if (/^--(grain|pillar|ipcidr|saltclass|delimiter)/.test(option.long ?? '')) option.hideHelp();
  return addOutputFlags(command);
}

export function sshCommand(): Command {
  const command = createCommand('salt-ssh', "Runs a function over ssh on a roster's hosts, which need no minion.")
    .argument(
      '[target]',
      "A glob for the hosts' ids, unless a flag says otherwise. One that matches no id is tried as " + '[USER@]HOST',
    )
    .argument('[function]', 'Such as test.ping')
    .argument('[arguments...]', 'Positional ones, and name=value')
    .option(
      '-r, --raw-shell',
      'Run a shell command in place of a function, as the login user and without sudo; the host needs only ' +
        'its login shell',
    )
    .option('-H, --hosts', "List the roster's hosts")
    .option(
      '-w, --wipe',
      'Remove the runtime and cached files from each host afterwards. Its key and undo journal stay',
    )
    .option('-W, --rand-thin-dir', 'The same, from a folder of its own');
  addReachFlags(addNoParseFlag(addSpelling(command, '--raw', 'rawShell')));
  for (const option of saltCommand().options)
    if (!option.hidden && FROM_SALT.test(option.long ?? '')) command.addOption(option);
  for (const flags of [...ALWAYS_SO, ...IGNORED]) command.addOption(new Option(flags).hideHelp());
  addHelpSection(
    command,
    'On the host',
    'The runtime and cached files are in /var/lib/saltern-ssh for root and in ~/.saltern-ssh for others, ' +
      'or else in /var/tmp/.saltern-ssh-UID. No folder is used that another user can change. The runtime is ' +
      'sent again only after an upgrade, and the one before the last is then removed. Each id has a folder ' +
      'id-ID there, with its key, its undo journal and the grains that were set.\n\n' +
      "The tree's own modules and grains are synced before each job. A host's warnings are shown, and with " +
      '-l info or -l debug the rest of its log.',
  );
  addHelpSection(
    command,
    'Rollouts',
    'The targets of --drain and --restore are hosts of the roster. Files and pillar are read as they are ' +
      "when each host asks, and git remotes are fetched once. Jobs are not in the master's history, and " +
      'send no events.',
  );
  addHelpSection(command, 'Exit status', {
    '0': 'Every host returned with success',
    '1': 'The roster or the config is wrong',
    '2': 'The target matched no host, or a flag was wrong',
    '20': 'A host failed or could not be reached',
    '130': 'It was interrupted. Hosts that have begun go on, but can fetch no more files',
  });
  return addSpelling(command, '--batch-size <size>', 'batch');
}

export const reachOverrides = (flags: ReachFlags): LooseRecord => ({
  ...outputOverrides(flags),
  __cli: 'salt-ssh',
  roster: flags.roster,
  roster_file: flags.rosterFile,
  ssh_max_procs: flags.maxProcs,
  ssh_user: flags.user,
  ssh_passwd: flags.passwd,
  ssh_priv: flags.priv,
  ssh_priv_passwd: flags.privPasswd,
  ssh_identities_only: flags.identitiesOnly,
  ssh_sudo: flags.sudo,
  ignore_host_keys: flags.ignoreHostKeys,
  no_host_keys: flags.noHostKeys,
  ssh_options: flags.sshOption,
  ssh_remote_port_forwards: flags.remotePortForwards,
  ssh_keepalive: flags.disableKeepalive ? false : undefined,
  ssh_keepalive_interval: flags.keepaliveInterval,
  ssh_keepalive_count_max: flags.keepaliveCountMax,
  ssh_run_pre_flight: flags.preFlight,
  ssh_wipe: flags.wipe,
});
