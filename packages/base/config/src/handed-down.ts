import { type Mapping, str } from '@saltern/values';
import type { MasterConfig, MinionConfig } from './load.ts';
import { type MinionSettings, minionSchema } from './settings/minion.ts';

/** As in Salt, these settings of a master's hold in its minions' state runs. */
const NAMES = [
  'failhard',
  'state_auto_order',
  'state_events',
  'renderer',
  'jinja_env',
  'jinja_sls_env',
  'jinja_trim_blocks',
  'jinja_lstrip_blocks',
] as const;

export type HandedDownSettings = Partial<Pick<MinionSettings, (typeof NAMES)[number]>>;

export const settingsToHandDown = ({ given }: MasterConfig): Mapping =>
  new Map([...given].filter(([key]) => NAMES.some((name) => name === str(key))));

/** Those that the minion's own config does not set. */
export function settingsHandedDown({ given }: MinionConfig, ofMaster: Mapping = new Map()): HandedDownSettings {
  const names = NAMES.filter((name) => ofMaster.has(name) && !given.has(name));
  if (names.length === 0) return {};
  const parsed = minionSchema.parse(Object.fromEntries(ofMaster));
  return Object.fromEntries(names.map((name) => [name, parsed[name]]));
}
