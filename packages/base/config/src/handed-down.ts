import { type Mapping, str } from '@saltern/values';
import type { MasterConfig, MinionConfig } from './load.ts';
import { gitSettings } from './settings/git.ts';
import { type MinionSettings, minionSchema } from './settings/minion.ts';
import { pythonSettings } from './settings/python.ts';
import { renderSettings } from './settings/rendering.ts';
import { treeSettings } from './settings/trees.ts';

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

/** What a config says of where the trees are, and how they are read. A master and a minion without one both take these. */
export function settingsOfTrees({ given }: MasterConfig | MinionConfig): Mapping {
  const tables = [treeSettings, gitSettings, renderSettings, pythonSettings];
  const names = [...NAMES, ...tables.flatMap(Object.keys)].filter((name) => name !== 'extension_modules');
  return new Map([...given].filter(([key]) => names.includes(str(key))));
}

/** Those that the minion's own config does not set. */
export function settingsHandedDown({ given }: MinionConfig, ofMaster: Mapping = new Map()): HandedDownSettings {
  const names = NAMES.filter((name) => ofMaster.has(name) && !given.has(name));
  if (names.length === 0) return {};
  const parsed = minionSchema.parse(Object.fromEntries(ofMaster));
  return Object.fromEntries(names.map((name) => [name, parsed[name]]));
}
