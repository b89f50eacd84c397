import { hostname } from 'node:os';
import { join } from 'node:path';
import { readIfPresent } from '@saltern/disk';
import { decodeText } from '@saltern/values';
import type { MinionSettings } from './settings/minion.ts';

/** What a glob, a list or a compound target would read as more than one minion's name. */
const TARGET_SYNTAX = /[*?[\],()]|^([GPIJ].?|[LSEKNR])@|^(and|or|not)$/s;

/** The first pattern spares most ids the second, whose tables take a millisecond and stay in memory. */
const isPrintable = (id: string): boolean => /^[!-~]*$/.test(id) || !/\p{C}/u.test(id);

/** Ids become parts of tags, paths, targets and terminal output. */
export const isValidMinionId = (id: string): boolean =>
  /^(?!\.{1,2}$)[^\s/\\]{1,255}$/u.test(id) && isPrintable(id) && !TARGET_SYNTAX.test(id);

export const minionIdFile = (configDir: string): string => join(configDir, 'minion_id');

/** The host's name with its domain, as the resolver has it, or else its bare name. */
export async function fullHostName(): Promise<string> {
  const name = hostname();
  if (name.includes('.')) return name;
  const { lookup, lookupService } = await import('node:dns/promises');
  try {
    const found = await lookupService((await lookup(name)).address, 0);
    return found.hostname.startsWith(`${name}.`) ? found.hostname : name;
  } catch {
    return name;
  }
}

type IdSettings = Pick<MinionSettings, 'minion_id_lowercase' | 'minion_id_remove_domain'>;

function withoutDomain(name: string, domain: boolean | string): string {
  if (typeof domain === 'boolean') return domain ? (name.split('.')[0] as string) : name;
  return name.toLowerCase().endsWith(`.${domain.toLowerCase()}`) ? name.slice(0, -domain.length - 1) : name;
}

export function storedMinionId(configDir: string): string | undefined {
  const file = minionIdFile(configDir);
  const [stored] = decodeText(readIfPresent(file) ?? new Uint8Array(), file)
    .trim()
    .split(/\s/);
  return stored || undefined;
}

export async function minionIdOfHost(settings: IdSettings): Promise<string> {
  const name = await fullHostName();
  return withoutDomain(settings.minion_id_lowercase ? name.toLowerCase() : name, settings.minion_id_remove_domain);
}
