import type { KeyObject } from 'node:crypto';
import type { KeyEntry } from '@saltern/client';
import { loadMasterConfig } from '@saltern/config';
import {
  fingerprintOf,
  gatewayKeyFile,
  isSaltKey,
  readSaltPrivateKey,
  saltPublicHalf,
  saveGatewayKey,
} from '@saltern/keys';
import { matchesGlob } from '@saltern/text';
import { UserError } from '@saltern/values';
import { askMaster } from '../ask-master.ts';
import { becomeMastersUser } from '../become-user.ts';
import { type CommonFlags, configSource, createCommand, openOperatorLog, parseCommand } from '../flags/command.ts';
import { addHelpSection } from '../flags/help.ts';
import { writeError, writeOut } from '../output/streams.ts';
import { readSaltPki, type SaltKey } from './salt-pki.ts';

type ImportFlags = CommonFlags & { from?: string; restore?: string; replaceMasterKey?: true };

function takeMasterKey(pkiDir: string, key: KeyObject, mayReplace: boolean): string {
  const file = gatewayKeyFile(pkiDir);
  const present = readSaltPrivateKey(file);
  if (present && saltPublicHalf(present) === saltPublicHalf(key)) return 'was here already';
  if (present && !mayReplace) {
    throw new UserError(`The Salt gateway already has another key, in ${file}`, {
      hint: 'Nothing was changed. --replace-master-key replaces it; Salt minions that know the old one then refuse this master.',
    });
  }
  saveGatewayKey(pkiDir, key);
  return present ? 'replaced; restart the master' : 'imported';
}

/** What to do about one of Salt's keys, given the one that its id has here. */
function verdictOn(key: SaltKey, here: KeyEntry | undefined, restore: string | undefined) {
  if (!here || (here.status === 'pending' && here.publicKey === key.publicKey)) return 'new';
  if (here.status === 'accepted' && key.status === 'rejected') return 'rejected since';
  if (here.publicKey === key.publicKey) return 'known';
  if (here.status !== 'accepted' || isSaltKey(here.publicKey) || key.status !== 'accepted') return 'conflict';
  const isWanted = restore?.split(',').some((glob) => glob === key.minion || matchesGlob(glob, key.minion));
  return isWanted ? 'restore' : 'upgraded';
}

export async function run(argv: string[]): Promise<number> {
  const command = createCommand(
    'saltern import-keys',
    "Takes over a Salt master's key, and its accepted and rejected minions. Salt's files are only read.",
  )
    .option('--from <folder>', "The Salt master's pki_dir, if that is not this master's")
    .option('--restore <pattern>', 'Only give these upgraded minions their Salt keys back, in place of the new ones')
    .option('--replace-master-key', 'Replace another key that the Salt gateway already has');
  addHelpSection(command, 'Exit status', {
    '0': 'All keys are imported, or were there already',
    '1': 'Some key was left alone, as when its id has another key here. Each is named',
    '2': 'A flag was wrong',
  });
  const { flags } = parseCommand<ImportFlags>(command, argv);
  const config = loadMasterConfig(configSource(flags));
  const log = openOperatorLog(config, flags);
  const { pki_dir } = config.settings;

  const salt = readSaltPki(flags.from ?? pki_dir);
  becomeMastersUser(config.settings);
  const entries = await askMaster(config, log, 'listKeys', {});
  const own = new Map(entries.filter(({ status }) => status !== 'denied').map((entry) => [entry.minion, entry]));
  const those = (verdict: ReturnType<typeof verdictOn>): SaltKey[] =>
    salt.keys.filter((key) => verdictOn(key, own.get(key.minion), flags.restore) === verdict);

  if (flags.restore !== undefined) {
    const keys = those('restore').map((key) => ({ ...key, replaces: own.get(key.minion)?.publicKey }));
    if (keys.length === 0) throw new UserError(`No upgraded minion with an accepted Salt key fits '${flags.restore}'`);
    const restored = await askMaster(config, log, 'importKeys', { keys });
    for (const { minion } of restored) writeOut(`${minion} has its Salt key back.\n`);
    if (restored.length < keys.length) throw new UserError('Some keys changed meanwhile, and were left as they are');
    return 0;
  }

  const outcome = takeMasterKey(pki_dir, salt.masterKey, flags.replaceMasterKey === true);
  writeOut(`The master's key ${fingerprintOf(saltPublicHalf(salt.masterKey))}: ${outcome}.\n`);
  const taken = await askMaster(config, log, 'importKeys', { keys: those('new') });
  const count = (wanted: string): number => taken.filter(({ status }) => status === wanted).length;
  const left = `${those('known').length} here already, ${those('upgraded').length} upgraded to Saltern`;
  writeOut(`Minions' keys: ${count('accepted')} accepted, ${count('rejected')} rejected, ${left}.\n`);

  const takenIds = new Set(taken.map(({ minion }) => minion));
  const faults = [
    ...salt.faults,
    ...those('rejected since').map(({ minion }) => `${minion} is rejected under Salt, but accepted here`),
    ...[...those('conflict'), ...those('new').filter(({ minion }) => !takenIds.has(minion))].map(
      ({ minion, status }) => `${minion}, ${status} under Salt, has another key here; salt-key -d deletes that`,
    ),
  ];
  for (const fault of faults) writeError(`Not imported: ${fault}\n`);
  return faults.length > 0 ? 1 : 0;
}
