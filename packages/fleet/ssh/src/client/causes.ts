import type { RosterHost } from '../roster/host.ts';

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

/** Why a connection ended, from what ssh and the host printed. */
export function causeIn(printed: string, host: RosterHost): string {
  if (printed.includes('REMOTE HOST IDENTIFICATION HAS CHANGED') && printed.includes('Host key verification failed')) {
    const where = /^Offending .* in (.*?)\r?$/m.exec(printed)?.[1] ?? 'known_hosts';
    return `Host key verification failed: the host key has changed. If it should have, remove the old one from ${where}`;
  }
  if (printed.includes('Host key verification failed'))
    return `The host key needs to be accepted, to auto accept run salt-ssh with the -i flag:\n${lastLines(printed)}`;
  const isDenied = /: Permission denied \(.*password/.test(printed) && !host.passwd;
  return lastLines(printed) + (isDenied ? '\nTo put the key there with a password, add --askpass --key-deploy' : '');
}
