import {
  arg,
  complaintOf,
  defineFunction,
  defineResource,
  lineArg,
  linesOf,
  type ReadContext,
  type StateDefinition,
  settled,
  step,
} from '@saltern/kit';
import { type Mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { missingProgram } from '../missing-program.ts';

type Kind = 'filesystem' | 'volume' | 'snapshot';

// To `zfs destroy`, a comma or a percent sign would name several snapshots.
const datasetName = arg.text.refine((name) => /^[a-z][\w.: /-]*$/i.test(name), 'is no name of a dataset');
const snapshotName = arg.text.refine((name) => /^[a-z][\w.: /-]*@[\w.: -]+$/i.test(name), 'is no name of a snapshot');
const properties = arg.mapping
  .refine((given) => [...given.keys()].every((name) => /^[a-z][\w.:@-]*$/.test(str(name))), 'has a wrong name')
  .refine((given) => [...given.values()].every((one) => lineArg.safeParse(textOf(one)).success), 'has a line break')
  .refine((given) => !given.has('volsize'), "must not hold volsize: give 'volume_size'")
  .optional()
  .describe('Properties to set. Others are left as they are. One that ZFS does not know fails the state.');
const removalOptions = {
  force: arg.flag.default(false).describe('Unmount it even if it is in use.'),
  recursive: arg.flag.default(false).describe('Destroy its children and snapshots too.'),
};
const creationOptions = {
  create_parent: arg.flag.default(false).describe('Create the missing datasets above it.'),
  cloned_from: snapshotName.optional().describe('Create it as a clone of this snapshot.'),
};

/** YAML reads `on` and `off` as booleans. */
const textOf = (value: Value): string => (value === true ? 'on' : value === false ? 'off' : str(value ?? 'none'));

/** As `zfs get -p` prints it: sizes in bytes, and no limit as 0. */
function exactOf(property: string, value: Value): string {
  const text = textOf(value);
  if (!/^[^:]*(size|quota|reservation|small_blocks)(@|$)/.test(property)) return text;
  const [, number, unit = ''] = /^([\d.]+)([KMGTPE]?)i?B?$/i.exec(text) ?? [];
  if (number === undefined) return text === 'none' ? '0' : text;
  return String(BigInt(Math.floor(Number(number) * 1024 ** (unit ? 'KMGTPE'.indexOf(unit.toUpperCase()) + 1 : 0))));
}

/** Its `type` and the named properties, or nothing if it is not there. */
async function look({ host }: ReadContext, name: string, names: readonly Value[] = []): Promise<Mapping | undefined> {
  const asked = ['type', ...names].map(str).join();
  const argv = ['zfs', 'get', '-H', '-p', '-o', 'property,value', asked, name];
  const result = await host.commands.query(argv, { env: { LC_ALL: 'C' } });
  if (result.stderr.includes('dataset does not exist')) return undefined;
  if (result.status !== 0) throw new UserError(complaintOf(result));
  return new Map(linesOf(result.stdout).map((line) => line.split(/\t(.*)/, 2) as [string, string]));
}

interface Wanted {
  readonly name: string;
  readonly properties?: Mapping;
  readonly volume_size?: string;
  readonly create_parent?: boolean;
  readonly cloned_from?: string;
  readonly sparse?: boolean;
  readonly recursive?: boolean;
}

interface Found {
  readonly properties: Mapping;
  readonly volume_size?: string;
}

const differing = ({ properties = new Map() }: Wanted, found: Found): Mapping =>
  new Map(
    [...properties].filter(
      ([name, value]) => exactOf(str(name), value) !== exactOf(str(name), found.properties.get(name) ?? null),
    ),
  );

const assignments = (given: Mapping = new Map()): string[] =>
  [...given].map(([name, value]) => `${str(name)}=${textOf(value)}`);

function creation(kind: Kind, { name, volume_size, cloned_from, ...wanted }: Wanted): string[] {
  const options = assignments(wanted.properties).flatMap((assignment) => ['-o', assignment]);
  if (kind === 'snapshot') return ['snapshot', ...(wanted.recursive ? ['-r'] : []), ...options, name];
  if (wanted.create_parent) options.unshift('-p');
  if (cloned_from) return ['clone', ...options, cloned_from, name];
  return ['create', ...options, ...(volume_size ? [...(wanted.sparse ? ['-s'] : []), '-V', volume_size] : []), name];
}

function changed(wanted: Wanted, found: Found): Mapping {
  const all = differing(wanted, found);
  const [size, now] = [wanted, found].map(({ volume_size }) => Number(exactOf('volsize', volume_size ?? 0)));
  if ((size as number) < (now as number))
    throw new UserError(`volume ${wanted.name} is larger than ${wanted.volume_size}, and shrinking it would lose data`);
  return size === now ? all : all.set('volsize', wanted.volume_size as string);
}

function statesOf(kind: Kind, order: string, shapes: Record<'attributes' | 'options', z.ZodRawShape>, example: string) {
  const said = (name: string, done: string) => ({
    would: `${kind} ${name} would be ${done}`,
    did: `${kind} ${name} was ${done}`,
  });
  const { present, absent } = defineResource({
    noun: `ZFS ${kind}`,
    examples: [example, `${example.split('\n')[0]}\n  zfs.${kind}_absent: []`],
    identity: { name: (kind === 'snapshot' ? snapshotName : datasetName).describe(`The ${kind}.`) },
    attributes: { properties, ...shapes.attributes },
    options: shapes.options,
    removalOptions,
    order: { present: order },
    holdsData: true,
    from: async (args, context): Promise<Mapping | string | undefined> =>
      missingProgram(context.host, 'zfs') ??
      look(context, args.name, [...(args.properties?.keys() ?? []), ...(kind === 'volume' ? ['volsize'] : [])]),
    read(_, seen): Found | undefined {
      if (typeof seen === 'string' || seen?.get('type') !== kind) return undefined;
      const own = new Map([...seen].filter(([name]) => name !== 'type' && name !== 'volsize'));
      return { properties: own, volume_size: seen.get('volsize') as string | undefined };
    },
    matches: (wanted, found) => changed(wanted, found).size === 0,
    create: (wanted) => [step.run(['zfs', ...creation(kind, wanted)])],
    update: (wanted, { found }) =>
      assignments(changed(wanted, found)).map((one) => step.run(['zfs', 'set', one, wanted.name])),
    remove: ({ name, force, recursive }) => [
      step.run(['zfs', 'destroy', ...(force && kind !== 'snapshot' ? ['-f'] : []), ...(recursive ? ['-r'] : []), name]),
    ],
    wording: {
      kept: ({ name }) => (kind === 'snapshot' ? 'snapshot is present' : `${kind} ${name} is uptodate`),
      created({ name, properties: given, cloned_from }: Wanted, seen) {
        const done = cloned_from ? 'cloned' : 'created';
        return {
          ...said(name, done),
          unmet: typeof seen === 'string' ? seen : undefined,
          changes: { [name]: given?.size ? given : kind === 'snapshot' ? 'snapshotted' : done },
        };
      },
      updated: (wanted, { found }) => ({
        ...said(wanted.name, 'updated'),
        changes: { [wanted.name]: changed(wanted, found) },
      }),
      removed: ({ name }) => ({ ...said(name, 'destroyed'), changes: { [name]: 'destroyed' } }),
      missing: ({ name }, seen) =>
        typeof seen === 'string' ? { ...settled(seen), unmet: seen } : `${kind} ${name} is absent`,
    },
  });
  return [present, absent] as [StateDefinition, StateDefinition];
}

const [filesystem_present, filesystem_absent] = statesOf(
  'filesystem',
  'name create_parent properties cloned_from',
  { attributes: {}, options: creationOptions },
  'tank/www:\n  zfs.filesystem_present:\n    - properties: {compression: lz4, quota: 10G}',
);
const [volume_present, volume_absent] = statesOf(
  'volume',
  'name volume_size sparse create_parent properties cloned_from',
  {
    attributes: {
      volume_size: arg.text
        .refine(
          (size) => /^\d+$/.test(exactOf('volsize', size)) && /^[1-9]|\./.test(size),
          'must be a size, such as 10G',
        )
        .describe('Its size. It can only grow.'),
    },
    options: { ...creationOptions, sparse: arg.flag.default(false).describe('Reserve no space for it.') },
  },
  'tank/vm1:\n  zfs.volume_present:\n    - volume_size: 20G',
);
const [snapshot_present, snapshot_absent] = statesOf(
  'snapshot',
  'name recursive properties',
  { attributes: {}, options: { recursive: arg.flag.default(false).describe('Take one of each child too.') } },
  'tank/www@before:\n  zfs.snapshot_present: []',
);

export const states = {
  filesystem_absent,
  filesystem_present,
  snapshot_absent,
  snapshot_present,
  volume_absent,
  volume_present,
};

export const functions = {
  exists: defineFunction({
    doc: 'Whether there is a ZFS dataset of this name.',
    examples: ["salt '*' zfs.exists tank/www"],
    args: z.object({
      name: arg.text.refine((name) => /^[a-z]/i.test(name), 'must start with a letter').describe('The dataset.'),
      type: arg.text.default('all').describe('What it must be, such as `filesystem,volume`.'),
    }),
    async run({ name, type }, context) {
      const found = (await look(context, name))?.get('type');
      return found !== undefined && type.split(',').some((one) => one === 'all' || one === found);
    },
  }),
};
