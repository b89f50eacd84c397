import { spawnSync } from 'node:child_process';
import type { RosterHost } from '../roster/host.ts';
import { expandHome } from '../roster/ssh-config.ts';

const NOISE = /^(Warning: Permanently added |(Shared c|C)onnection to \S+ closed\.$)/;
const LINES_SHOWN = 4;
const LONGEST_LINE = 400;

/** What ssh itself says when it gives up, as against a command that exits with the same status. */
export const SSH_FAILED =
  /^(ssh: |kex_exchange_identification: |Host key verification failed|\S+: Permission denied \(|Connection (closed|reset|timed out) |Connection to \S+ (port \d+ timed out|closed by)|Timeout, server |client_loop: |Unable to negotiate |Received disconnect |command-line: |Bad owner or permissions on )/m;

/** A server that has many logins under way turns some away before they have begun. */
export const WAS_TURNED_AWAY = /kex_exchange_identification: /;

export const withoutNoise = (text: string): string =>
  text
    .split(/(?<=\n)/)
    .filter((line) => !NOISE.test(line.trimEnd()))
    .join('');

export const lastLines = (text: string): string =>
  withoutNoise(text)
    .split(/[\r\n]+/)
    .filter((line) => line.trim())
    .slice(-LINES_SHOWN)
    .map((line) => line.slice(0, LONGEST_LINE))
    .join('\n');

/** ssh passes over a key that it cannot unlock, without a word. */
const isLocked = (key: string): boolean =>
  /incorrect passphrase/.test(
    spawnSync('ssh-keygen', ['-y', '-P', '', '-f', expandHome(key)], { encoding: 'utf8' }).stderr,
  );

function adviceOnDenial(printed: string, { passwd, priv, priv_passwd }: RosterHost): string {
  if (passwd || !printed.includes(': Permission denied (')) return '';
  if (priv && isLocked(priv))
    return priv_passwd
      ? `\nCheck the passphrase of ${priv}, and that the host knows this key`
      : `\nThe key ${priv} needs a passphrase. Add it to your ssh agent, or set priv_passwd`;
  return /: Permission denied \(.*password/.test(printed)
    ? '\nTo put the key there with a password, add --askpass --key-deploy'
    : '';
}

/** Why a connection ended, from what ssh and the host printed. */
export function causeIn(printed: string, host: RosterHost): string {
  if (printed.includes('REMOTE HOST IDENTIFICATION HAS CHANGED') && printed.includes('Host key verification failed')) {
    const where = /^Offending .* in (.*?)\r?$/m.exec(printed)?.[1] ?? 'known_hosts';
    return `Host key verification failed: the host key has changed. If it should have, remove the old one from ${where}`;
  }
  if (printed.includes('Host key verification failed'))
    return `The host key needs to be accepted, to auto accept run salt-ssh with the -i flag:\n${lastLines(printed)}`;
  return lastLines(printed) + adviceOnDenial(printed, host);
}
