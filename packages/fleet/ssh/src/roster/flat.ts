import { locateInYaml, parseYaml } from '@saltern/codecs';
import { type Logger, type MasterConfig, sdbUrisIn } from '@saltern/config';
import { decodeText, isMapping, type Mapping, mapping, str, UserError, type Value } from '@saltern/values';
import type { RosterEntry } from './host.ts';

/** Most rosters are plain YAML, and need not wait for the template engine to load. */
const isPlain = (text: string, { given }: MasterConfig): boolean =>
  !/^#!|\{[%{#]/.test(text) && !['renderer', 'jinja_env'].some((key) => given.has(key));

export async function readFlatRoster(
  file: string,
  bytes: Uint8Array,
  config: MasterConfig,
  log: Logger,
): Promise<Map<string, RosterEntry>> {
  const text = decodeText(bytes, file);
  const plain = isPlain(text, config) ? parseYaml(text, { file }) : undefined;
  const hosts: Value =
    plain !== undefined && sdbUrisIn(plain).length === 0
      ? plain
      : await (await import('../own-context.ts')).renderRoster(file, text, config, log);
  if (hosts !== null && !isMapping(hosts))
    throw new UserError('A roster must be a mapping of ids to hosts', { place: { file, line: 1 } });

  const entries = new Map<string, RosterEntry>();
  for (const [id, given] of hosts ?? []) {
    const placeOf = (key?: string) => ({
      file,
      line: plain === undefined ? undefined : (locateInYaml(text, [id, key ?? null]) ?? locateInYaml(text, [id]))?.line,
    });
    const keys = typeof given === 'string' ? mapping({ host: given }) : given;
    if (keys === null) log.warn(`${file}: ${str(id)} is left out, since nothing follows its name`);
    else if (isMapping(keys)) entries.set(str(id), { keys: keys as Mapping, placeOf });
    else throw new UserError(`${str(id)} must be an address, or a mapping with a 'host'`, { place: placeOf() });
  }
  return entries;
}
