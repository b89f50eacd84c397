import { defineFact, linesOf, queryOrFail, type ReadContext } from '@saltern/kit';
import { type LooseRecord, UserError } from '@saltern/values';

const FIELDS = {
  pv: ['pv_name', 'vg_name'],
  vg: ['vg_name'],
  lv: ['vg_name', 'lv_name', 'lv_size', 'vg_extent_size', 'data_stripes'],
} as const;

type Kind = keyof typeof FIELDS;
export type Row<K extends Kind> = Readonly<Record<(typeof FIELDS)[K][number], string>>;

/** Of all, since asking for one that is missing fails just as a broken LVM does. */
const report = defineFact({
  command: (kind: Kind) => [
    'lvm',
    `${kind}s`,
    '--reportformat=json',
    '--units=b',
    '--nosuffix',
    `--options=${FIELDS[kind]}`,
  ],
  parse: (output, kind): unknown[] => JSON.parse(output).report.flatMap((part: Record<Kind, unknown[]>) => part[kind]),
});

const rows = <K extends Kind>(context: ReadContext, kind: K) => report(context, kind) as Promise<Row<K>[]>;

export async function physicalVolume(context: ReadContext, device: string): Promise<Row<'pv'> | undefined> {
  const { files } = context.host;
  const real = files.realPath(device);
  return (await rows(context, 'pv')).find(({ pv_name }) => pv_name.startsWith('/') && files.realPath(pv_name) === real);
}

export async function hasGroup(context: ReadContext, name: string): Promise<boolean> {
  const count = (await rows(context, 'vg')).filter(({ vg_name }) => vg_name === name).length;
  if (count > 1) throw new UserError(`There are ${count} volume groups named ${name}`);
  return count === 1;
}

/** There is a row for each segment, and a volume grows and shrinks at its last. */
export async function logicalVolume(context: ReadContext, group: string, name: string): Promise<Row<'lv'> | undefined> {
  if (!(await hasGroup(context, group))) return undefined;
  return (await rows(context, 'lv')).findLast((row) => row.vg_name === group && row.lv_name === name);
}

const COLUMNS = {
  pv: `Physical Volume Device, Volume Group Name, Physical Volume Size (kB), Internal Physical Volume Number,
    Physical Volume Status, Physical Volume (not) Allocatable, Current Logical Volumes Here, Physical Extent Size (kB),
    Total Physical Extents, Free Physical Extents, Allocated Physical Extents`,
  vg: `Volume Group Name, Volume Group Access, Volume Group Status, Internal Volume Group Number, Maximum Logical Volumes,
    Current Logical Volumes, Open Logical Volumes, Maximum Logical Volume Size, Maximum Physical Volumes,
    Current Physical Volumes, Actual Physical Volumes, Volume Group Size (kB), Physical Extent Size (kB),
    Total Physical Extents, Allocated Physical Extents, Free Physical Extents, UUID`,
  lv: `Logical Volume Name, Volume Group Name, Logical Volume Access, Logical Volume Status, Internal Logical Volume Number,
    Open Logical Volumes, Logical Volume Size, Current Logical Extents Associated, Allocated Logical Extents,
    Allocation Policy, Read Ahead Sectors, Major Device Number, Minor Device Number`,
};

/** What `pvdisplay` or its kin prints of all, or of the one, under Salt's headings. */
export async function display({ host }: ReadContext, kind: Kind, name = ''): Promise<Record<string, LooseRecord>> {
  const lines = linesOf(await queryOrFail(host.commands, ['lvm', `${kind}display`, '--colon']));
  const identify = (path: string): string => {
    if (kind === 'vg') return path;
    return host.files.realPath(path.startsWith('/') ? path : `/dev/${path}`);
  };
  const isMeant = (own: string, group?: string): boolean =>
    name === '' || identify(own) === identify(name) || (kind === 'lv' && group === name);
  const headings = COLUMNS[kind].split(/,\s+/);
  return Object.fromEntries(
    lines
      .map((line) => line.trim().split(':'))
      .filter((fields) => fields.length >= headings.length && isMeant(fields[0] ?? '', fields[1]))
      .map((fields) => [fields[0], Object.fromEntries(headings.map((heading, at) => [heading, fields[at]]))]),
  );
}
