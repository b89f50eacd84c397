import { createHash } from 'node:crypto';
import type { MinionSettings } from '@saltern/config';
import { repr, UserError } from '@saltern/values';
import type { MasterAddress } from './sign-in.ts';

type ListSettings = Pick<
  MinionSettings,
  'id' | 'master' | 'bus_port' | 'master_type' | 'random_master' | 'master_shuffle'
>;

const ENTRY = /^(?:\[(?<bracketed>[^\]\s]+)\]|(?<plain>[^:,\s[\]]+))(?::(?<port>\d+))?$/;
const BARE_IPV6 = /^[\da-f]*:[\da-f]*:[\da-f:.]*(%\S+)?$/i;
/** The port after a master's own serves its key. */
const HIGHEST_PORT = 65_534;

export const nameOf = ({ host, port }: MasterAddress): string => `${host.includes(':') ? `[${host}]` : host}:${port}`;

function parseMaster(entry: string, busPort: number): MasterAddress {
  if (BARE_IPV6.test(entry)) return { host: entry, port: busPort };
  const { bracketed, plain, port: written } = ENTRY.exec(entry)?.groups ?? {};
  const [host, port] = [bracketed ?? plain, Number(written ?? busPort)];
  if (host !== undefined && port >= 1 && port <= HIGHEST_PORT) return { host, port };
  throw new UserError(`The setting 'master' has ${repr(entry)}, which is neither a host nor host:port`, {
    hint: 'Several masters are a list: [salt1, salt2:4607].',
  });
}

function assertHonoured(type: ListSettings['master_type']): void {
  if (type === 'func') throw new UserError("Saltern has no 'master_type: func'", { hint: "List them in 'master'." });
  if (type === 'disable')
    throw new UserError("'master_type' is disable", { hint: "To run without a master, set 'file_client: local'." });
}

/**
 * The masters, the minion's first choice first. Ranking them by a hash with its id spreads a fleet evenly, gives all
 * of a minion's processes the same order, and moves no minion between two masters when a third is added.
 */
export function listMasters(settings: ListSettings): MasterAddress[] {
  const { id, master, bus_port, master_type, random_master, master_shuffle } = settings;
  assertHonoured(master_type);
  const listed = master.map((entry) => parseMaster(entry.trim(), bus_port));
  const masters = [...new Map(listed.map((address) => [nameOf(address), address])).values()];
  if (masters.length === 0) throw new UserError("The setting 'master' names no master");
  if (!(random_master ?? master_shuffle ?? master_type !== 'failover')) return masters;
  const rankOf = (address: MasterAddress): Buffer =>
    createHash('sha256')
      .update(`${id} ${nameOf(address)}`)
      .digest();
  return masters.sort((one, other) => rankOf(one).compare(rankOf(other)));
}
