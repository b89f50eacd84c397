import type { MasterSettings } from '@saltern/config';
import { splitShellWords } from '@saltern/text';
import { unlessUserError } from '@saltern/values';
import type { RosterHost } from '../roster/host.ts';

type HostKeySettings = Pick<MasterSettings, 'ignore_host_keys' | 'no_host_keys' | 'known_hosts_file'>;

/** Salt's word for "no key file". */
export const AGENT_ONLY = 'agent-forwarding';

/** ssh reads an option as a line of its config, and expands `%` in these. */
const pathOption = (name: string, path: string): string =>
  `${name}="${path.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;

/** Salt takes a shell's quotes off, so rosters have `ProxyCommand="ssh -W %h:%p gate"`. */
function withoutQuotes(option: string): string {
  const words = unlessUserError(() => splitShellWords(option));
  return words?.length === 1 ? (words[0] as string) : option;
}

function hostKeyOptions({ ignore_host_keys, no_host_keys, known_hosts_file }: HostKeySettings): string[] {
  if (no_host_keys)
    return ['StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null', 'GlobalKnownHostsFile=/dev/null'];
  return [
    ...(ignore_host_keys ? ['StrictHostKeyChecking=accept-new'] : []),
    ...(known_hosts_file ? [pathOption('UserKnownHostsFile', known_hosts_file)] : []),
  ];
}

/** Up to the remote command. ssh keeps the first value of an option, so the user's own stand before ours. */
export function sshArguments(host: RosterHost, settings: HostKeySettings): string[] {
  const options = [
    'RemoteCommand=none',
    ...(host.ssh_options ?? []).map(withoutQuotes),
    ...hostKeyOptions(settings),
    `BatchMode=${host.passwd || host.priv_passwd ? 'no' : 'yes'}`,
    `PasswordAuthentication=${host.passwd ? 'yes' : 'no'}`,
    'KbdInteractiveAuthentication=no',
    'NumberOfPasswordPrompts=1',
    `ConnectTimeout=${Math.ceil(host.timeout)}`,
    host.keepalive && `ServerAliveInterval=${host.keepalive_interval ?? 60}`,
    host.keepalive && `ServerAliveCountMax=${host.keepalive_count_max ?? 3}`,
    host.identities_only && 'IdentitiesOnly=yes',
    host.priv && host.priv !== AGENT_ONLY && pathOption('IdentityFile', host.priv),
  ];
  const valued = [
    ['-F', host.configFile],
    ...options.map((option) => ['-o', option]),
    ['-p', host.port?.toString()],
    ['-l', host.user],
    ...(host.remote_port_forwards?.split(',') ?? []).map((forward) => ['-R', forward.trim()]),
  ];
  const given = valued.filter(([, value]) => value).flat() as string[];
  return [host.tty ? '-tt' : '-T', '-x', '-e', 'none', ...given, '--', host.host];
}
