import {
  type ApplyContext,
  arg,
  argsInOrder,
  defineState,
  type InspectContext,
  type Plan,
  pathDelimiter,
  refused,
  type Step,
  settled,
  transparent,
} from '@saltern/kit';
import { equals, isTruthy, lookupParts, type Mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { commit, type Edit, holds, partsOf, setting, storedBy, storing } from './edits.ts';
import { grainPath } from './reading.ts';

/** The edit is decided again under the lock, in case another process has changed the grain since the plan. */
interface GrainStep extends Step {
  decide(grains: Mapping): Edit;
}

interface Located {
  readonly grains: Mapping;
  readonly parts: readonly string[];
  /** The path as comments give it, always with colons. */
  readonly path: string;
  readonly existing: Value | undefined;
}

async function inspect(
  { name, delimiter }: { name: string; delimiter: string },
  context: InspectContext,
): Promise<Located> {
  const [grains, parts] = [await context.grains(), partsOf(name, delimiter)];
  return { grains, parts, path: parts.join(':'), existing: lookupParts(grains, parts) };
}

const apply = transparent(async ({ decide }: GrainStep, context: ApplyContext): Promise<void> => {
  const edit = await commit(context, decide);
  if (edit.kind === 'refused') throw new UserError(edit.comment);
});

type Report = Step & Pick<Plan, 'would' | 'did'>;

function planned(grains: Mapping, decide: GrainStep['decide'], report: (stored: Mapping) => Report): Plan<GrainStep> {
  const edit = decide(grains);
  if (edit.kind !== 'store') return (edit.kind === 'settled' ? settled : refused)(edit.comment);
  const { would, did, ...step } = report(storedBy(edit));
  return { steps: [{ ...step, decide }], would, did };
}

const listIn = (grains: Mapping, parts: readonly string[]): Value[] => [lookupParts(grains, parts) ?? []].flat();

const adding = (parts: readonly string[], items: readonly Value[]) => (grains: Mapping) => {
  const list = listIn(grains, parts);
  for (const item of items) if (!holds(list, item)) list.push(item);
  return storing(grains, parts, list);
};

const holdsAll = (list: readonly Value[], items: readonly Value[]): boolean => items.every((item) => holds(list, item));

const location = { name: grainPath, delimiter: pathDelimiter };
const items = arg.of('any value').describe('The item, or a list of items.');

const present = defineState({
  doc: 'A grain has this value.',
  examples: ['rack:\n  grains.present:\n    - value: 12'],
  args: argsInOrder('name value delimiter force', {
    ...location,
    value: arg.of('any value').describe('Its value.'),
    force: arg.flag.default(false).describe('Also replace a list or a mapping, or turn a plain value into one.'),
  }),
  inspect,
  plan: ({ value, force }, { grains, parts, path, existing }) =>
    planned(
      grains,
      (current) => setting(current, parts, value, force),
      (stored) => ({
        changes: stored,
        preview: existing === undefined ? { new: path } : { changed: new Map([[path, value]]) },
        would: `Grain ${path} is set to be ${existing === undefined ? 'added' : 'changed'}`,
        did: `Set grain ${path} to ${str(value)}`,
      }),
    ),
  apply,
});

const absent = defineState({
  doc: 'A grain is None, or does not exist.',
  examples: ['rack:\n  grains.absent:\n    - destructive: True'],
  args: argsInOrder('name destructive delimiter force', {
    ...location,
    destructive: arg.flag.default(false).describe('Remove the grain, in place of setting it to None.'),
    force: arg.flag.default(false).describe('Also when it is a list or a mapping.'),
  }),
  inspect,
  plan({ destructive, force }, { grains, parts, path, existing }) {
    if (existing === undefined) return settled(`Grain ${path} does not exist`);
    const deleted = {
      changes: { deleted: path },
      would: `Grain ${path} is set to be deleted`,
      did: `Grain ${path} was deleted`,
    };
    const blanked = {
      changes: { grain: path, value: null },
      would: `Value for grain ${path} is set to be deleted (None)`,
      did: `Value for grain ${path} was set to None`,
    };
    const decide = (current: Mapping): Edit => setting(current, parts, destructive ? undefined : null, force);
    return planned(grains, decide, () => (destructive ? deleted : blanked));
  },
  apply,
});

const append = defineState({
  doc: 'A list grain that exists has this item.',
  examples: ['roles:\n  grains.append:\n    - value: web'],
  args: argsInOrder('name value convert delimiter', {
    ...location,
    value: items,
    convert: arg.flag.default(false).describe('Make a grain that is no list the first item of one.'),
  }),
  inspect,
  plan({ value, convert }, { grains, parts, path, existing }) {
    const text = str(value);
    if (existing === undefined || existing === null) return refused(`Grain ${path} does not exist`);
    const isList = Array.isArray(existing);
    if (!isList && !convert) return refused(`Grain ${path} is not a valid list`);
    if (isList && holdsAll(existing, [value].flat()))
      return settled(`Value ${text} is already in the list for grain ${path}`);
    return planned(grains, adding(parts, [value].flat()), () => ({
      changes: { added: value },
      would: isList
        ? `Value ${text} in grain ${path} is set to be added`
        : `Grain ${path} is set to be converted to list and value ${text} will be added`,
      did: `Value ${text} was added to grain ${path}`,
    }));
  },
  apply,
});

const listPresent = defineState({
  doc: 'A list grain has these items. It is made if there is none.',
  examples: ['roles:\n  grains.list_present:\n    - value: [web, cache]'],
  args: argsInOrder('name value', { ...location, value: items }),
  inspect,
  plan({ value }, { grains, parts, path, existing = null }) {
    const [text, wanted] = [str(value), [value].flat()];
    if (existing !== null && !Array.isArray(existing)) return refused(`Grain ${path} is not a valid list`);
    if (existing !== null && holdsAll(existing, wanted)) return settled(`Value ${text} is already in grain ${path}`);
    return planned(grains, adding(parts, wanted), (stored) => ({
      changes: { new: stored },
      preview: { new: existing ?? '' },
      would: isTruthy(existing)
        ? `Value ${text} is set to be appended to grain ${path}`
        : `Grain ${path} is set to be added`,
      did: `Append value ${text} to grain ${path}`,
    }));
  },
  apply,
});

const listAbsent = defineState({
  doc: 'A list grain lacks these items.',
  examples: ['roles:\n  grains.list_absent:\n    - value: cache'],
  args: argsInOrder('name value', { ...location, value: items }),
  inspect,
  plan({ value }, { grains, parts, path, existing }) {
    if (!isTruthy(existing)) return settled(`Grain ${path} does not exist`);
    if (!Array.isArray(existing)) return refused(`Grain ${path} is not a valid list`);
    const unwanted = [value].flat();
    const comment = (fate: string): string =>
      unwanted
        .map((item) => `Value ${str(item)} ${holds(existing, item) ? fate : `is absent from grain ${path}`}`)
        .join('\n');
    const deleted = unwanted.filter((item) => holds(existing, item));
    if (deleted.length === 0) return settled(comment(''));
    const isKept = (item: Value): boolean => !deleted.some((other) => equals(item, other));
    return planned(
      grains,
      (current) => storing(current, parts, listIn(current, parts).filter(isKept)),
      () => ({
        changes: { deleted },
        would: comment(`in grain ${path} is set to be deleted`),
        did: comment(`was deleted from grain ${path}`),
      }),
    );
  },
  apply,
});

const exists = defineState({
  doc: 'Fails unless a grain exists. It changes nothing.',
  examples: ['rack:\n  grains.exists'],
  undoable: 'needless',
  args: z.object(location),
  inspect,
  plan: (_args, { existing }) => (existing === undefined ? refused('Grain does not exist') : settled('Grain exists')),
});

export const states = {
  present,
  absent,
  append,
  list_present: listPresent,
  list_absent: listAbsent,
  exists,
};
