import { isAbsolute } from 'node:path';
import { arg, lineArg, type Step, step, type TextFile, unescapeMountField, withoutEndSlash } from '@saltern/kit';
import { splitWords } from '@saltern/values';
import * as z from 'zod';

const FIELDS = ['device', 'name', 'fstype', 'opts', 'dump', 'pass_num'] as const;
/** Any other source, such as `tmpfs` or a server's share, may be mounted in any number of places. */
const DISK = /^(\/[^/]|(PART)?(UUID|LABEL)=)/;
/** These may be too, whatever their source. */
const SHARED_DEVICES = /^(none|tmpfs|btrfs|fuse\..*)$/;

type FstabField = (typeof FIELDS)[number];
export type FstabEntry = Readonly<Record<FstabField, string>>;

export const fieldArg = lineArg.refine((text) => /^[^#-]/.test(text), "must not be empty or start with '-' or '#'");

export const mountPointArg = lineArg
  .refine((name) => isAbsolute(name) || name === 'none' || name === 'swap', 'must be an absolute path')
  .transform(withoutEndSlash)
  .meta({ type: 'text' })
  .describe('The mount point; for swap, `none` or `swap`.');

export const optionsArg = arg
  .list(fieldArg)
  .default(['defaults'])
  .transform((options) => options.join(','))
  .meta({ type: 'list' })
  .describe('The mount options, as a list or with commas between them.');

export const configArg = arg.text.default('/etc/fstab').describe('The fstab file.');

export const matchOnArg = z
  .preprocess(
    (input) => (input === 'auto' ? undefined : input),
    arg.list(z.enum(FIELDS, `must be auto or among ${FIELDS.join(', ')}`)).optional(),
  )
  .optional()
  .meta({ type: 'list' })
  .describe('The fields by which the entry is found again. By default the mount point, or the device of a disk.');

const numberArg = (doc: string) => arg.integer.default(0).transform(String).meta({ type: 'integer' }).describe(doc);

export const userArg = arg.text.optional().describe('The user that runs the command.');
export const persistArg = arg.flag.default(true).describe('Keep an entry in fstab too.');
export const dumpArg = numberArg("fstab's fifth field.");
export const passNumberArg = numberArg("fstab's sixth field, the order of checks.");

/** A comma is part of a value within quotes, and in a password of CIFS, where it is doubled. */
export const splitOptions = (options: string): string[] => options.match(/(?:"[^"]*"|,,|[^,])+/g) ?? [];

const escapeField = (field: string): string =>
  unescapeMountField(field).replace(/[ \t\n]/g, (blank) => `\\${blank.charCodeAt(0).toString(8).padStart(3, '0')}`);

function parseEntry(text: string): FstabEntry | undefined {
  const fields = splitWords(text).map(unescapeMountField);
  const [device, name, fstype, opts = 'defaults', dump = '0', pass_num = '0'] = fields;
  if (!device || device.startsWith('#') || !name || !fstype) return undefined;
  return { device, name: withoutEndSlash(name), fstype, opts, dump, pass_num };
}

export const entriesIn = ({ lines }: TextFile): FstabEntry[] => lines.flatMap(({ text }) => parseEntry(text) ?? []);

export function formatEntry(entry: FstabEntry): string {
  const [device, name, fstype, opts, dump, pass] = FIELDS.map((field) => escapeField(entry[field]));
  return `${device}\t\t${name}\t${fstype}\t${opts}\t${dump} ${pass}`;
}

function isSameMount(old: FstabEntry, entry: FstabEntry, matchOn?: readonly FstabField[]): boolean {
  if (matchOn) return matchOn.every((field) => old[field] === entry[field]);
  if (entry.fstype !== 'swap' && old.name === entry.name) return true;
  const isShared = SHARED_DEVICES.test(entry.fstype) || /\br?bind\b/.test(`${entry.opts},${old.opts}`);
  return old.device === entry.device && (entry.fstype === 'swap' || (DISK.test(entry.device) && !isShared));
}

export interface FstabEdit {
  readonly outcome: 'present' | 'new' | 'change';
  readonly edit?: Step;
  /** The entry that is changed. */
  readonly old?: FstabEntry;
}

export function setEntry(file: TextFile, given: FstabEntry, matchOn?: readonly FstabField[]): FstabEdit {
  const entry = {
    ...given,
    device: unescapeMountField(given.device),
    name: withoutEndSlash(unescapeMountField(given.name)),
  };
  const matches = file.lines.flatMap((line) => {
    const old = parseEntry(line.text);
    return old && isSameMount(old, entry, matchOn) ? [{ line, old }] : [];
  });
  const canonical = (one: FstabEntry): string => formatEntry({ ...one, opts: one.opts.split(',').sort().join() });
  if (matches.some(({ old }) => canonical(old) === canonical(entry))) return { outcome: 'present' };
  const { line: replaced, old } = matches.find((match) => match.old.name === entry.name) ?? matches[0] ?? {};
  const lines = replaced
    ? file.lines.map((line) => (line === replaced ? formatEntry(entry) : line))
    : [...file.lines, formatEntry(entry)];
  return { outcome: replaced ? 'change' : 'new', edit: step.edit(file, lines), old };
}

/** Nothing where there is no such entry. */
export function removeEntry(file: TextFile, name: string, device?: string): Step | undefined {
  const isDoomed = (entry?: FstabEntry): boolean =>
    entry?.name === withoutEndSlash(unescapeMountField(name)) &&
    (!device || entry.device === unescapeMountField(device));
  const lines = file.lines.filter(({ text }) => !isDoomed(parseEntry(text)));
  return lines.length < file.lines.length ? step.edit(file, lines) : undefined;
}
