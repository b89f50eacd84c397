import { join } from 'node:path';
import { type Context, isFile } from '@saltern/kit';
import { quoteShellWord } from '@saltern/text';
import { messageOf, UserError } from '@saltern/values';
import { install } from './package-formats.ts';
import { salternIn } from './supervisor.ts';

// From a new version's sign-in until the package manager has recorded it, a script that has it do so lies among the
// upgrade's files. If the job or the host goes down meanwhile, systemd runs it, or else the next upgrade.

interface Folders {
  readonly root: string;
  readonly work: string;
}

const RETRIES = ['Restart=on-failure', 'RestartSec=10', 'StartLimitBurst=30', 'StartLimitIntervalSec=1d'];

const scriptIn = (work: string): string => join(work, 'register.sh');

/** One at a time, and not after another has finished. */
function commandFor(work: string): string[] {
  const script = quoteShellWord(scriptIn(work));
  return ['flock', '--close', work, 'sh', '-c', `[ ! -e ${script} ] || . ${script}`];
}

/** `register` is a line of shell. It is passed over if another version has been installed since. */
export function noteUnfinished(
  { host }: Context,
  { root, work }: Folders,
  { file, version }: Record<'file' | 'version', string>,
  register: string,
): void {
  const running = `"$(${salternIn(root).map(quoteShellWord).join(' ')} --version | cut -d' ' -f2)"`;
  const lines = [
    `if [ -e ${quoteShellWord(file)} ] && [ ${running} = ${quoteShellWord(version)} ]; then`,
    `  ${register} || exit`,
    'fi',
    `rm -rf ${['previous', 'previous.service', 'unpacked'].map((name) => quoteShellWord(join(work, name))).join(' ')}`,
    `rm -f ${[file, scriptIn(work)].map(quoteShellWord).join(' ')}`,
  ];
  host.files.replace(scriptIn(work), `${lines.join('\n')}\n`, { mode: 0o600 });
}

export const forgetUnfinished = ({ host }: Context, work: string): void => host.files.remove(scriptIn(work));

export const isUnfinished = ({ host }: Context, work: string): boolean => isFile(host.files, scriptIn(work));

/** For systemd, in shell. The daemon's start does not wait for a package manager, whose lock another may hold. */
export function finishOr(otherwise: string, work: string): string {
  const start = ['systemd-run', '--quiet', '--no-block', ...RETRIES.map((each) => `--property=${each}`), '--'];
  const finish = [...start, ...commandFor(work)].map(quoteShellWord).join(' ');
  return [`if [ -e ${quoteShellWord(scriptIn(work))} ]; then`, finish, 'else', otherwise, 'fi'].join('\n');
}

export async function finishEarlierUpgrade(context: Context, work: string, isTest: boolean): Promise<void> {
  if (!isUnfinished(context, work)) return;
  const cause = 'The last upgrade was cut off before the package manager had recorded it';
  if (isTest) throw new UserError(cause, { hint: 'An upgrade without test=True puts that right first.' });
  await install(context, commandFor(work)).catch((error) => {
    throw new UserError(`${cause}, which it still cannot do: ${messageOf(error)}`);
  });
}
