import { mapping, type RequestOf, target } from '@saltern/bus';
import { isMapping, str, type Value } from '@saltern/values';
import * as z from 'zod';
import { optionalText } from '../fields.ts';
import type { SaltMinion } from '../salt-minion.ts';
import { type Commands, defineCommand } from './define.ts';

type Change = RequestOf<'changeMine'>;

/** A value with `allow_tgt` comes wrapped. */
function entryOf([name, given]: [Value, Value]): Change['store'][number] {
  if (!isMapping(given) || !given.has('__saltmine_acl__')) return { name: str(name), value: given };
  const allowed = given.get('allow_tgt') ?? undefined;
  const type = str(given.get('allow_tgt_type') ?? 'glob');
  const allow = allowed === undefined ? undefined : { target: target.parse(allowed), type };
  return { name: str(name), value: given.get('__data__') ?? null, allow };
}

const change = (minion: SaltMinion, what: Change): Promise<true> => minion.ask('changeMine', what).then(() => true);

export const mineCommands: Commands = {
  _mine: defineCommand({ data: mapping, clear: z.boolean().nullish() }, ({ data, clear }, minion) =>
    change(minion, { remove: clear ? 'all' : [], store: [...data].map(entryOf) }),
  ),
  _mine_delete: defineCommand({ fun: z.string() }, ({ fun }, minion) => change(minion, { remove: [fun], store: [] })),
  _mine_flush: defineCommand({}, (_load, minion) => change(minion, { remove: 'all', store: [] })),

  _mine_get: defineCommand(
    { tgt: target, tgt_type: optionalText, fun: target },
    async ({ tgt, tgt_type, fun }, minion) => {
      const names = typeof fun === 'string' ? fun.split(',') : fun;
      const { entries } = await minion.ask('readMine', { target: tgt, type: tgt_type ?? 'glob', names });
      return typeof fun === 'string' && names.length === 1 ? (entries.get(fun) ?? new Map()) : entries;
    },
  ),
};
