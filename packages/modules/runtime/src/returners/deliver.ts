import { parseOptions } from '@saltern/arguments';
import type { Context } from '@saltern/engine';
import type { BUILT_IN_RETURNERS } from '@saltern/jobs';
import { holdsToken } from '@saltern/keys';
import { isMapping, type Mapping, mapping, str, UserError, type Value } from '@saltern/values';
import type { JobResult } from '../catalog/extensions.ts';
import { jsonFile } from './json-file.ts';
import type { Receiver, Records } from './receiver.ts';
import { syslog } from './syslog.ts';
import { webhook } from './webhook.ts';

export const RECEIVERS = { rawfile_json: jsonFile, syslog, webhook };

/** The keys `PREFIX.NAME`, and over them those of the mapping `PREFIX`. */
function under(prefix: string, store: Mapping): Mapping {
  const dotted = [...store].flatMap(([key, value]): [Value, Value][] =>
    str(key).startsWith(`${prefix}.`) ? [[str(key).slice(prefix.length + 1), value]] : [],
  );
  const nested = store.get(prefix);
  return new Map([...dotted, ...(isMapping(nested) ? nested : [])]);
}

/** Never from grains: whoever may set one must not choose where root writes. */
async function configured(prefix: string, context: Context): Promise<Mapping> {
  const own = under(prefix, context.opts);
  return own.size > 0 || context.opts.get('__role') === 'master' ? own : under(prefix, await context.pillar());
}

async function opened(value: Value, context: Context): Promise<Value> {
  if (typeof value === 'string') return holdsToken(value) ? context.secrets.open(value, () => {}) : value;
  if (!isMapping(value)) return value;
  const entries: Mapping = new Map();
  for (const [key, item] of value) entries.set(key, await opened(item, context));
  return entries;
}

export async function deliver(
  name: (typeof BUILT_IN_RETURNERS)[number],
  records: Records,
  { ret_config, ret_kwargs }: Pick<JobResult, 'ret_config' | 'ret_kwargs'>,
  context: Context,
): Promise<void> {
  const other = ret_config === undefined ? undefined : await configured(`${ret_config}.${name}`, context);
  if (other?.size === 0) throw new UserError(`There are no settings under '${ret_config}.${name}'`);
  const stored = await opened(new Map([...(await configured(name, context)), ...(other ?? [])]), context);
  const receiver: Receiver = RECEIVERS[name];
  const given = new Map([...(stored as Mapping), ...mapping(ret_kwargs)]);
  const warn = (message: string): void => context.log.warn(`The returner '${name}': ${message}`);
  await receiver.take(records, parseOptions(receiver.settings, given, warn), context);
}
