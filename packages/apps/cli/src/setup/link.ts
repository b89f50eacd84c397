import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ownInstallation } from '@saltern/installation';
import { UserError } from '@saltern/values';
import { type CommonFlags, createCommand, parseCommand } from '../flags/command.ts';
import { writeOut } from '../output/streams.ts';

export async function run(argv: string[]): Promise<number> {
  const command = createCommand('saltern link', "Links Salt's command names to Saltern's, in a folder that is on PATH.")
    .argument('<folder>', 'Such as /usr/local/bin')
    .option('--force', 'Replace commands of those names that are already there');
  const { flags, operands } = parseCommand<CommonFlags & { force?: true }>(command, argv);
  const [ours, folder] = [ownInstallation().commandsDir, operands[0] as string];
  const isLinked = (name: string): boolean =>
    existsSync(join(folder, name)) && realpathSync(join(folder, name)) === join(ours, name);
  const names = readdirSync(ours).filter((name) => /^salt(-|$)/.test(name));
  const missing = names.filter((name) => !isLinked(name));
  const taken = missing.filter((name) => lstatSync(join(folder, name), { throwIfNoEntry: false }));
  if (taken.length > 0 && !flags.force) {
    throw new UserError(`${folder} already has ${taken.join(', ')}`, {
      hint: 'Nothing was changed; --force replaces them.',
    });
  }
  mkdirSync(folder, { recursive: true });
  for (const name of missing) {
    rmSync(join(folder, name), { force: true });
    symlinkSync(join(ours, name), join(folder, name));
  }
  writeOut(`In ${folder}: ${names.join(', ')}\n`);
  return 0;
}
