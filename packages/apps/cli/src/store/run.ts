import { resolve } from 'node:path';
import { type Logger, loadMasterConfig, type MasterSettings } from '@saltern/config';
import { daemonLockIn, tryLock } from '@saltern/disk';
import { loadStoreTools } from '@saltern/store';
import { didYouMean, UserError } from '@saltern/values';
import { becomeMastersUser } from '../become-user.ts';
import { type CommonFlags, configSource, createCommand, openOperatorLog, parseCommand } from '../flags/command.ts';
import { addHelpSection } from '../flags/help.ts';
import { writeError, writeOut } from '../output/streams.ts';

interface StoreFlags extends CommonFlags {
  readonly from?: string;
  readonly newKeys?: true;
}

interface Asked {
  readonly settings: MasterSettings;
  readonly flags: StoreFlags;
  readonly where: string | undefined;
  readonly log: Logger;
}

const listed = (lines: readonly string[]): string => lines.map((line) => `  ${line}\n`).join('');

function report(counts: ReadonlyMap<string, number>, conclusion: string): void {
  const width = Math.max(...Array.from(counts.keys(), (name) => name.length));
  writeOut(`${listed(Array.from(counts, ([name, rows]) => `${name.padEnd(width)}  ${rows}`))}${conclusion}\n`);
}

async function withMasterStopped<T>(settings: MasterSettings, work: () => Promise<T>): Promise<T> {
  becomeMastersUser(settings);
  const lock = await tryLock(daemonLockIn(settings.data_dir), 'a command');
  if ('holder' in lock)
    throw new UserError(`The store is in use by PID ${lock.holder.pid}`, { hint: 'Stop the master first.' });
  return work().finally(lock.release);
}

async function backup({ settings: { data_dir, pki_dir, store }, where }: Asked): Promise<number> {
  if (where === undefined) throw new UserError('Name the file to write: saltern store backup FILE');
  const { backUpStore, describeLoss, isOfHistory, storeFile } = await loadStoreTools();
  const file = resolve(where);
  const { counts, losses } = await backUpStore({ file: storeFile(data_dir), url: store }, file);
  report(
    counts,
    `Backed up to ${file}\nIt needs saltern-master.key and saltern-store.key from ${pki_dir}. Back those up apart from it.`,
  );
  if (!losses) return 0;
  const lacks = losses.length > 0 ? `The backup lacks:\n${listed(losses.map(describeLoss))}` : 'The backup is whole.\n';
  writeError(`The store is damaged, and needs \`saltern store repair\`. ${lacks}`);
  return Number(!losses.every(isOfHistory));
}

async function check({ settings }: Asked): Promise<number> {
  const { checkStore } = await loadStoreTools();
  becomeMastersUser(settings);
  const faults = await checkStore(settings);
  const next = 'Restore a backup, or stop the master and run: saltern store repair';
  writeOut(faults.length === 0 ? 'The store is sound.\n' : `${listed(faults)}The store is not sound. ${next}\n`);
  return Number(faults.length > 0);
}

async function repair({ settings, flags: { newKeys }, log }: Asked): Promise<number> {
  const { describeLoss, repairStore } = await loadStoreTools();
  const done = await withMasterStopped(settings, () => repairStore(settings, { log, newKeys }));
  if (!done) writeOut('The store is sound, and was left as it is.\n');
  else if (!done.kept) writeOut('The store was empty or gone, and has been made anew. It knows no minion.\n');
  else {
    const lost = done.losses.length > 0 ? `Lost:\n${listed(done.losses.map(describeLoss))}` : 'Nothing was lost.\n';
    writeOut(`${lost}The store is repaired. The original is ${done.kept}\n`);
  }
  return 0;
}

async function copy({ settings, flags, where, log }: Asked): Promise<number> {
  const url = where ?? settings.store;
  if (url === undefined) {
    throw new UserError('There is no database to copy to', {
      hint: "Set 'store' in the master's config, or give a URL.",
    });
  }
  const { copyStore, publicName, storeFile } = await loadStoreTools();
  const file = resolve(flags.from ?? storeFile(settings.data_dir));
  const copying = () => copyStore(file, url, settings, log);
  // What a running master wrote after the copy would be lost.
  const counts = await (file === storeFile(settings.data_dir) ? withMasterStopped(settings, copying) : copying());
  const next =
    url === settings.store ? 'Start the master.' : "Set 'store' to it in the master's config, and start the master.";
  const keys = `Every master needs saltern-master.key and saltern-store.key from ${settings.pki_dir}.`;
  const original = 'The file is left as it was. Delete it once you will not go back.';
  report(counts, [`Copied ${file} to ${publicName(url)}, and verified. ${next}`, keys, original].join('\n'));
  return 0;
}

const ACTIONS = new Map(Object.entries({ backup, check, repair, copy }));

export async function run(argv: string[]): Promise<number> {
  const command = createCommand('saltern store', "Backs up, checks or repairs the master's store, or copies it.")
    .argument('<action>', 'backup, check, repair or copy')
    .argument('[where]', "A backup's file, or a copy's database")
    .option('--from <file>', "With copy: this backup, in place of the master's SQLite store")
    .option(
      '--new-keys',
      "With repair: replace the master's lost keys, and give up what only they could open. Accepted minions " +
        'stay. With a new store key, all that was encrypted is lost. With a new master key, delete ' +
        'saltern-master.pub on each minion and change its master_finger',
    );
  addHelpSection(command, 'Actions', {
    'backup FILE':
      'Write the store as it is at one moment to a new SQLite file, which appears whole or not at all. The ' +
      'master may be running. Of a damaged store it keeps what can be read, and exits with 1 if more than ' +
      'job history is lost',
    check:
      'Read all of the store, say what is damaged or which key is missing, and exit with 1 if so. The ' +
      'master may be running',
    repair:
      'Keep what can be read of a damaged store, and say what was lost. The original stays in data_dir as ' +
      'store.db.damaged-TIME. An empty or vanished store is made anew. Every master must be stopped',
    'copy [URL]':
      'Copy the SQLite store into an empty PostgreSQL database, the setting store or URL, and compare every ' +
      'table, all in one transaction. The master must be stopped',
  });
  addHelpSection(
    command,
    'Damage',
    'A master mends damaged pages of the job history or of an index by itself, at most once an hour, and ' +
      'logs what it lost. It passes over a value of the history that does not decrypt. Damage to keys, ' +
      'pillar, the mine or logins needs repair. On PostgreSQL, check and repair look only at the keys and ' +
      'the encrypted values.\n\n' +
      'A repair needs room for a second copy of the store, and the master answers nobody meanwhile. If any ' +
      'history is lost, unfinished jobs are stopped. A lost return takes those with it that were stored as ' +
      "differences from it, but how each minion's job ended is still known.",
  );

  const { flags, operands } = parseCommand<StoreFlags>(command, argv);
  const [name = '', where] = operands;
  const action = ACTIONS.get(name);
  if (!action) {
    const hint = didYouMean(name, [...ACTIONS.keys()]);
    throw new UserError('The action must be backup, check, repair or copy', { hint });
  }
  if (action !== copy && flags.from !== undefined) throw new UserError('--from goes only with copy');
  if (action !== repair && flags.newKeys) throw new UserError('--new-keys goes only with repair');
  if ((action === check || action === repair) && where !== undefined)
    throw new UserError(`${name} works on the master's own store, and takes no file`);
  const config = loadMasterConfig(configSource(flags));
  return action({ settings: config.settings, flags, where, log: openOperatorLog(config, flags) });
}
