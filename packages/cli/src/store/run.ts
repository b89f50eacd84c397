import { resolve } from 'node:path';
import { loadMasterConfig, type MasterSettings } from '@saltern/config';
import { didYouMean, UserError } from '@saltern/data';
import { daemonLockIn, tryLock } from '@saltern/disk';
import { loadStoreTools } from '@saltern/store';
import { type CommonFlags, configSource, createCommand, parseCommand } from '../flags/command.ts';
import { writeOut } from '../output/streams.ts';

const ACTIONS = `
Actions:
  backup FILE  Write the store as it is at one moment to a new SQLite file. The master may be running.
  copy [URL]   Copy the SQLite store into an empty PostgreSQL database: the setting \`store\`, or URL.
               The master must be stopped.`;

function report(counts: ReadonlyMap<string, number>, conclusion: string): void {
  const width = Math.max(...Array.from(counts.keys(), (name) => name.length));
  writeOut(`${Array.from(counts, ([name, rows]) => `  ${name.padEnd(width)}  ${rows}\n`).join('')}${conclusion}\n`);
}

async function backUp({ data_dir, store }: MasterSettings, given: string | undefined): Promise<void> {
  if (given === undefined) throw new UserError('Name the file to write: saltern store backup FILE');
  const { backUpStore, storeFile } = await loadStoreTools();
  const file = resolve(given);
  report(await backUpStore({ file: storeFile(data_dir), url: store }, file), `Backed up to ${file}`);
}

async function copy({ data_dir, store }: MasterSettings, given: string | undefined, from?: string): Promise<void> {
  const url = given ?? store;
  if (url === undefined) {
    throw new UserError('There is no database to copy to', {
      hint: "Set 'store' in the master's config, or give a URL.",
    });
  }
  const { copyStore, publicName, storeFile } = await loadStoreTools();
  const file = resolve(from ?? storeFile(data_dir));
  // What a running master wrote after the copy would be lost.
  const lock = file === storeFile(data_dir) ? await tryLock(daemonLockIn(data_dir), 'a copy') : undefined;
  if (lock && 'holder' in lock) {
    throw new UserError(`The store is in use by PID ${lock.holder.pid}`, { hint: 'Stop the master first.' });
  }
  const counts = await copyStore(file, url).finally(lock?.release);
  const next = url === store ? 'Start the master.' : "Set 'store' to it in the master's config, and start the master.";
  report(counts, `Copied ${file} to ${publicName(url)}, and verified. ${next}`);
}

export async function run(argv: string[]): Promise<number> {
  const command = createCommand('saltern store', "Backs up the master's store, or copies it to PostgreSQL.")
    .argument('<action>', 'backup or copy')
    .argument('[where]', "A backup's file, or a copy's database")
    .option('--from <file>', "With copy: this backup, in place of the master's SQLite store")
    .addHelpText('after', ACTIONS);
  const { flags, operands } = parseCommand<CommonFlags & { from?: string }>(command, argv);
  const [action = '', where] = operands;
  if (action !== 'backup' && action !== 'copy') {
    throw new UserError('The action must be backup or copy', { hint: didYouMean(action, ['backup', 'copy']) });
  }
  if (action === 'backup' && flags.from !== undefined) throw new UserError('--from goes only with copy');
  const { settings } = loadMasterConfig(configSource(flags));
  await (action === 'backup' ? backUp(settings, where) : copy(settings, where, flags.from));
  return 0;
}
