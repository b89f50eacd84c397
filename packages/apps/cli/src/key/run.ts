import { KEY_SECTIONS, KEY_STATUSES, type KeyAction, type KeyEntry, type KeyStatus } from '@saltern/client';
import { loadMasterConfig, type MasterSettings } from '@saltern/config';
import { currentMasterKey, fingerprintOf, gatewayKeyFile, readSaltPrivateKey, saltPublicHalf } from '@saltern/keys';
import { matchesGlob } from '@saltern/text';
import { type Mapping, UserError, type Value } from '@saltern/values';
import { type Command, Option } from 'commander';
import { askMaster } from '../ask-master.ts';
import { becomeMastersUser } from '../become-user.ts';
import {
  type CommonFlags,
  configSource,
  createCommand,
  openOperatorLog,
  parseCommand,
  wholeNumber,
} from '../flags/command.ts';
import { addHelpSection } from '../flags/help.ts';
import { addOutputFlags, type OutputFlags, outputOverrides } from '../flags/output.ts';
import { createPrinter } from '../output/printer.ts';
import { readYes } from '../output/prompt.ts';
import { writeError, writeOut } from '../output/streams.ts';
import { generateKeys, listKeysWithSeeds } from './seeding.ts';

const VERBS = ['list', 'accept', 'reject', 'delete', 'finger', 'print'] as const;
type Verb = (typeof VERBS)[number];

type KeyFlags = CommonFlags &
  OutputFlags &
  Partial<
    Record<Verb | 'genKeys' | 'genKeysDir', string> & { keysize: number } & Record<
        `${Verb}All` | `include${'All' | 'Accepted' | 'Rejected' | 'Denied'}` | 'yes' | 'quiet',
        true
      >
  >;

const LISTS: readonly (readonly [start: string, statuses: KeyStatus[]])[] = [
  ['acc', ['accepted']],
  ['pre', ['pending']],
  ['un', ['pending']],
  ['rej', ['rejected']],
  ['den', ['denied']],
  ['all', KEY_STATUSES],
];
const DONE = { accept: 'accepted', reject: 'rejected', delete: 'deleted' };

const REFUSED = {
  '--gen-signature': "minions pin the master's key, and follow 'salt-run key.rotate_master'",
  '--eauth [way]': "salt-key is for the master's own user, and others use the wheel's key functions",
};

export function keyCommand(): Command {
  const command = createCommand(
    'salt-key',
    "Manages minions' keys. Each pattern is a glob, or several separated by commas.",
  );
  // `-l` is Salt's short flag for listing here.
  Object.assign(command.options.find(({ long }) => long === '--log-level') ?? {}, {
    short: undefined,
    flags: '--log-level <level>',
  });
  for (const [flag, cause] of Object.entries(REFUSED)) {
    const option = new Option(flag).hideHelp();
    command
      .addOption(option)
      .on(`option:${option.name()}`, () => command.error(`error: ${option.long} is not supported: ${cause}`));
  }
  // Always so: no key is shared among minions, and a deleted one's sessions end at once.
  for (const flags of ['--rotate-aes-key <flag>', '--hard-crash']) command.addOption(new Option(flags).hideHelp());
  addHelpSection(
    command,
    'Pre-seeding',
    'The master takes a key from pki_dir/minions/ID into its store, and removes the file, when that ' +
      'minion signs in or salt-key runs. In a cluster, run salt-key once on the master that has the file. ' +
      "The master's user must be able to write to that folder, and only the owner may write to it or the " +
      'file. An id that has another key keeps it.\n\n' +
      'The minion copies minion.pem to saltern-minion.key, in place of any key that it has. You may then ' +
      'delete minion.pem. On release 0.1, name the file saltern-minion.key yourself. For a Salt minion, ' +
      'make the keys with Salt and run saltern import-keys.',
  );
  return addOutputFlags(command)
    .option('-l, --list <kind>', 'List the accepted, unaccepted, rejected, denied or all keys')
    .option('-L, --list-all', 'List all keys')
    .option('-a, --accept <pattern>', 'Accept waiting keys')
    .option('-A, --accept-all', 'Accept all waiting keys')
    .option('-r, --reject <pattern>', 'Reject waiting keys')
    .option('-R, --reject-all', 'Reject all waiting keys')
    .option('-d, --delete <pattern>', 'Delete keys, and end their sessions')
    .option('-D, --delete-all', 'Delete all keys')
    .option('-f, --finger <pattern>', 'Show fingerprints')
    .option('-F, --finger-all', "Show all fingerprints, and the master's")
    .option('-p, --print <pattern>', 'Show public keys')
    .option('-P, --print-all', 'Show all public keys')
    .option('--include-accepted', 'Reject accepted keys too')
    .option('--include-rejected', 'Accept rejected keys too')
    .option('--include-denied', 'Accept or reject denied keys too')
    .option('--include-all', 'Accept rejected keys, or reject accepted ones, too')
    .option(
      '--gen-keys <name>',
      'Make NAME.pem and NAME.pub, to pre-seed a minion, and print the fingerprint. It needs no config, and ' +
        'overwrites no file',
    )
    .option('--gen-keys-dir <folder>', 'Write them to this folder, not the current one')
    .option('--keysize <bits>', 'Has no effect: the keys are Ed25519 and X25519', wholeNumber)
    .option('-y, --yes', 'Do not ask')
    .option('-q, --quiet', 'Print nothing but questions');
}

function statusesFor(verb: Verb, pattern: string, flags: KeyFlags, command: Command): KeyStatus[] {
  if (verb === 'list') {
    const kind = LISTS.find(([start]) => (pattern === '*' ? start === 'all' : pattern.toLowerCase().startsWith(start)));
    if (!kind) return command.error(`error: '${pattern}' is not accepted, unaccepted, rejected, denied or all`);
    return kind[1];
  }
  if (verb !== 'accept' && verb !== 'reject') return KEY_STATUSES;
  const included = {
    accepted: verb === 'reject' && (flags.includeAccepted || flags.includeAll),
    pending: true,
    rejected: verb === 'accept' && (flags.includeRejected || flags.includeAll),
    denied: flags.includeDenied,
  };
  return KEY_STATUSES.filter((status) => included[status]);
}

/** Ids under the names of their sections, with a detail for each if there is one. */
function sections(
  keys: readonly KeyEntry[],
  statuses: readonly KeyStatus[],
  detail?: (key: KeyEntry) => string,
): Mapping {
  return new Map(
    statuses.map((status): [Value, Value] => {
      const own = keys.filter((key) => key.status === status);
      return [
        KEY_SECTIONS[status],
        detail ? new Map(own.map((key) => [key.minion, detail(key)])) : own.map(({ minion }) => minion),
      ];
    }),
  );
}

function masterFingerprint(settings: MasterSettings): Mapping {
  becomeMastersUser(settings);
  const { pki_dir } = settings;
  const own: Mapping = new Map([['master.pub', fingerprintOf(currentMasterKey(pki_dir).public)]]);
  const forSalt = readSaltPrivateKey(gatewayKeyFile(pki_dir));
  return forSalt ? own.set('gateway.pub', fingerprintOf(saltPublicHalf(forSalt))) : own;
}

function noMatchText(action: KeyAction, pattern: string, statuses: readonly KeyStatus[]): string {
  const order: KeyStatus[] = action === 'delete' ? ['pending'] : ['pending', 'accepted', 'rejected', 'denied'];
  const kinds = order
    .filter((status) => statuses.includes(status))
    .map((status) => (status === 'pending' ? 'unaccepted' : status));
  const listed = kinds.length > 1 ? `${kinds.slice(0, -1).join(', ')} or ${kinds.at(-1)}` : kinds[0];
  return `The key glob '${pattern}' does not match any ${listed} keys.\n`;
}

export async function run(argv: string[]): Promise<number> {
  const command = keyCommand();
  const { flags } = parseCommand<KeyFlags>(command, argv);
  const [verb = 'list', ...others] = VERBS.filter((each) => flags[each] !== undefined || flags[`${each}All`]);
  if (others.length > 0) command.error(`error: ${verb} and ${others.join(' and ')} cannot be done at once`);
  if (flags.genKeys !== undefined) {
    if (flags[verb] !== undefined || flags[`${verb}All`])
      command.error(`error: ${verb} and --gen-keys cannot be done at once`);
    if (flags.keysize !== undefined)
      writeError(
        'salt-key: --keysize has no effect. The keys are Ed25519 and X25519, about as strong as RSA of 3072 bits.\n',
      );
    const fingerprint = generateKeys(flags.genKeys, flags.genKeysDir ?? '.');
    if (!flags.quiet) writeOut(`${fingerprint}\n`);
    return 0;
  }
  if (flags.genKeysDir !== undefined || flags.keysize !== undefined)
    command.error('error: --gen-keys-dir and --keysize need --gen-keys');
  const config = loadMasterConfig(configSource(flags, outputOverrides(flags)));
  const log = openOperatorLog(config, flags);
  const printer = await createPrinter(config.settings, log);
  const say = (text: string): unknown => flags.quiet || writeOut(text);

  const pattern = flags[verb] ?? '*';
  const statuses = statusesFor(verb, pattern, flags, command);
  const isNamed = (name: string): boolean =>
    verb === 'list' || pattern.split(',').some((glob) => name === glob || matchesGlob(glob, name));
  const keys = (await listKeysWithSeeds(config, log)).filter(
    (key) => statuses.includes(key.status) && isNamed(key.minion),
  );
  const found = KEY_STATUSES.filter((status) => keys.some((key) => key.status === status));

  if (verb === 'list' || verb === 'print' || verb === 'finger') {
    const detail = {
      list: undefined,
      print: (key: KeyEntry) => key.publicKey,
      finger: (key: KeyEntry) => fingerprintOf(key.publicKey),
    }[verb];
    const shown = sections(keys, detail ? found : statuses, detail);
    if (verb === 'finger' && (flags.fingerAll || pattern === 'master.pub'))
      shown.set('local', masterFingerprint(config.settings));
    if (!flags.quiet) printer.print(shown, 'key');
    return 0;
  }
  if (keys.length === 0) {
    say(noMatchText(verb, pattern, statuses));
    return 0;
  }
  if (!flags.quiet || !flags.yes) {
    writeOut(`The following keys are going to be ${DONE[verb]}:\n`);
    printer.print(sections(keys, found), 'key');
  }
  if (!flags.yes) {
    writeOut(verb === 'delete' ? 'Proceed? [N/y] ' : 'Proceed? [n/Y] ');
    if (!(await readYes(verb !== 'delete'))) return 0;
  }
  const changed = await askMaster(config, log, 'changeKeys', { action: verb, keys });
  for (const { minion } of changed) say(`Key for minion ${printer.style.show(minion)} ${DONE[verb]}.\n`);
  if (changed.length < keys.length)
    throw new UserError(`${keys.length - changed.length} of the keys changed meanwhile, and were left as they are`);
  return 0;
}
