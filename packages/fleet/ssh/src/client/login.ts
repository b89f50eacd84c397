import { readFileSync } from 'node:fs';
import type { MasterSettings } from '@saltern/config';
import { quoteShellWord, splitShellWords } from '@saltern/text';
import { decodeText, messageOf, UserError } from '@saltern/values';
import type { RosterHost } from '../roster/host.ts';
import { expandHome } from '../roster/ssh-config.ts';
import { AGENT_ONLY } from './arguments.ts';
import { withKeyFile } from './own-files.ts';
import { assignments, RemoteShell } from './shell.ts';

export interface LoginOptions {
  readonly settings: MasterSettings;
  /** The public half of the host's `priv` is added to the user's `authorized_keys`. */
  readonly deploysKey?: boolean;
}

const DEPLOY_KEY = `(
  umask 077
  file=$HOME/.ssh/authorized_keys
  blob=\${key#* }
  mkdir -p "$HOME/.ssh" && : >>"$file" || exit
  case $(cat "$file") in *"\${blob%% *}"*) exit ;; esac
  [ -z "$(tail -c 1 "$file")" ] || echo >>"$file"
  printf '%s\\n' "$key" >>"$file" || exit
  ! command -v restorecon >/dev/null || restorecon -R "$HOME/.ssh"
)`;

/** The login user may not see into the folder of the user that sudo becomes, so a note stands for the first contact. */
const preFlight = (words: string): string => `note=$HOME/.saltern-ssh-pre-flight
if [ -n "$always" ] || [ ! -e "\${thin_dir:-$note}" ]; then
  printf '%s' "$script" | /bin/sh /dev/fd/3 ${words} 3<&0 </dev/null || fail "It ended with status $?"
  [ -n "$thin_dir$wipes" ] || (: >"$note") 2>/dev/null || :
fi`;

const textOf = (path: string): string => decodeText(readFileSync(expandHome(path)), path).replaceAll('\r\n', '\n');

async function step(what: string, work: () => Promise<unknown>): Promise<void> {
  try {
    await work();
  } catch (error) {
    throw new UserError(`${what} failed: ${messageOf(error)}`);
  }
}

async function prepare(shell: RemoteShell, { settings, deploysKey }: LoginOptions, isRaw: boolean): Promise<void> {
  const { priv, thin_dir, ssh_pre_hook: hook, ssh_pre_flight: script, ssh_pre_flight_args = [] } = shell.host;
  if (deploysKey)
    await step('Deploying the key', () => {
      if (!priv || priv === AGENT_ONLY) throw new UserError('there is no key file. Name one with --priv');
      const key = withKeyFile(priv, settings, () => textOf(`${priv}.pub`)).trim();
      return shell.run(assignments({ key }) + DEPLOY_KEY, 'deploying the key');
    });
  if (hook) await step('The ssh_pre_hook', () => shell.run(`"\${SHELL:-/bin/sh}" -c ${quoteShellWord(hook)}`));
  if (script && !isRaw)
    await step(`The ssh_pre_flight script ${script}`, () => {
      const [always, wipes] = [settings.ssh_run_pre_flight, settings.ssh_wipe].map((isOn) => (isOn ? 'yes' : ''));
      const words =
        ssh_pre_flight_args.length === 1 ? splitShellWords(ssh_pre_flight_args[0] as string) : ssh_pre_flight_args;
      const values = assignments({ script: textOf(script), thin_dir, always, wipes });
      return shell.run(values + preFlight(words.map(quoteShellWord).join(' ')));
    });
}

/** Does its work with a shell of the user that jobs run as. As in Salt, a raw command has no sudo and no pre-flight. */
export async function withLogin<T>(
  host: RosterHost,
  options: LoginOptions & { readonly isRaw?: boolean; readonly signal?: AbortSignal },
  work: (shell: RemoteShell) => Promise<T>,
): Promise<T> {
  const shell = await RemoteShell.open(host, options.settings, options.signal);
  try {
    await prepare(shell, options, options.isRaw === true);
    if (host.sudo && !options.isRaw) await shell.sudo();
    return await work(shell);
  } finally {
    shell.close();
  }
}
