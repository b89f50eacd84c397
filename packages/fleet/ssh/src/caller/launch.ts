import { quoteShellWord } from '@saltern/text';
import { messageOf, UserError } from '@saltern/values';
import { assignments, type RemoteShell } from '../client/shell.ts';
import { deploy } from '../runtime/deploy.ts';
import { CHOOSE_FOLDERS, DESCRIBE_PLATFORM, DISCARD, PRUNE, WIPE } from '../runtime/scripts.ts';
import { platformIn, type RuntimeSupply } from '../runtime/supply.ts';

/** The copy that the host had does not start, as after a power cut or a cleaner of old files. */
export class BrokenRuntimeError extends UserError {}

interface Launch {
  readonly fun: string;
  readonly wipes: boolean;
  /** The host's copy of the runtime is replaced. */
  readonly isAfresh: boolean;
}

/** Text for a shell in which only `$PATH` and `$HOME` are expanded. */
const withVariables = (text: string): string =>
  text
    .split(/(\$(?:PATH|HOME)\b|\$\{(?:PATH|HOME)\})/)
    .map((part, index) => (index % 2 === 1 ? `"${part}"` : quoteShellWord(part)))
    .join('');

/** Has the host's process running and waiting for its order. The shell ends when that does. */
export async function launch(
  shell: RemoteShell,
  supply: RuntimeSupply,
  { fun, wipes, isAfresh }: Launch,
): Promise<void> {
  const { thin_dir, set_path, cmd_umask, tty } = shell.host;
  const path = set_path ? `export PATH=${withVariables(set_path)}\n` : '';
  const printed = await shell.run(
    `${assignments({ thin_dir })}${CHOOSE_FOLDERS}\n${DESCRIBE_PLATFORM}`,
    'being looked at',
  );
  const platform = platformIn(printed);
  const runtime = await supply.for(platform);
  const { name } = runtime;
  const isThere = !isAfresh && printed.includes(`has ${name}`);
  if (!isThere) {
    await shell.run(`${assignments({ name })}${isAfresh ? DISCARD : ''}\n${PRUNE}`, 'removing old runtimes');
    await deploy(shell, runtime, platform, { name, advice: "Name another folder with 'thin_dir' in the roster." });
  }

  // The first word chooses the cache of compiled code.
  const kind = /^(state|pillar|slsutil|saltclass)\./.test(fun) ? 'state' : 'function';
  const command = `"$base/${name}/node/bin/node" "$base/${name}/dist/bin/saltern" ssh-host ${kind} ${shell.mark}`;
  // A terminal has one stream, which is for the frames.
  const streams = `3<&0 4>&1 8<&- </dev/null ${tty ? '>/dev/null 2>&1' : '>&2'}`;
  const mask = cmd_umask ? `umask ${cmd_umask}\n` : '';
  const start = `(${path}${mask}exec ${command} "$base" "$lasting" ${streams})`;
  shell.send(`{ ${start}; status=$?\n${wipes ? WIPE : ''}\nexit $status; }`);
  try {
    await shell.next('starting the runtime');
  } catch (error) {
    throw new (isThere && !shell.ssh.killedFor ? BrokenRuntimeError : UserError)(
      `The runtime did not start: ${messageOf(error)}`,
    );
  }
  shell.stopReading();
}
