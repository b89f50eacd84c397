import { join } from 'node:path';
import {
  arg,
  type Context,
  defineFunction,
  defineState,
  type FileReader,
  isDirectory,
  isWithin,
  itemsReversal,
  lineArg,
  perform,
  planned,
  refused,
  settled,
  step,
  systemText,
  walk,
} from '@saltern/kit';
import { float, type Loose, UserError } from '@saltern/values';
import * as z from 'zod';

const key = arg.text.describe('The path, below /sys or from the root.');
const value = arg.strictText
  .refine((text) => lineArg.safeParse(text).success, 'must be one line')
  .describe('Its value.');

/** `undefined` if there is nothing. */
function targetOf(files: FileReader, given: string): string | undefined {
  const path = files.realPath(given.startsWith('/') ? given : join('/sys', given));
  if (!isWithin('/sys', path)) throw new UserError(`${given} is not below /sys`);
  return files.status(path) && path;
}

function interfacesOf(files: FileReader, folder: string) {
  const attributes = walk(files, folder).filter(({ status }) => status.kind === 'file');
  const having = (bits: number) =>
    attributes.flatMap((one) => ((one.status.mode & 0o600) === bits ? one.relativePath : []));
  return { r: having(0o400), w: having(0o200), rw: having(0o600) };
}

/** False if it is empty or cannot be read. */
function read(files: FileReader, path: string | undefined): Loose {
  if (path === undefined) return false;
  if (isDirectory(files, path)) {
    const names = files.list(path).filter((name) => files.linkStatus(join(path, name))?.kind !== 'symlink');
    const values = names.map((name) => [name, read(files, join(path, name))] as const);
    return Object.fromEntries(values.filter(([, one]) => one !== false));
  }
  const text = systemText(files, path);
  if (/^-?\d+$/.test(text ?? '')) return Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text ?? '');
  return /^-?\d+\.\d+$/.test(text ?? '') ? float(Number(text)) : text || false;
}

async function write(args: { key: string; value: string }, context: Context): Promise<boolean> {
  const path = targetOf(context.host.files, args.key);
  if (path) await perform(context, [step.write(path, `${args.value}\n`)]);
  return path !== undefined;
}

export const functions = {
  read: defineFunction({
    doc: 'The value of an attribute, or of all in a folder or a list. False if there is none.',
    examples: ["salt '*' sysfs.read class/net/eth0/mtu"],
    args: z.object({
      key: z
        .union([arg.text, z.array(arg.text)])
        .meta({ type: 'text or list' })
        .describe('One path or several.'),
      root: arg.text.default('').describe('The folder that they are in.'),
    }),
    run(args, { host: { files } }) {
      const one = (name: string) => read(files, targetOf(files, name.startsWith('/') ? name : join(args.root, name)));
      if (typeof args.key === 'string') return one(args.key);
      return Object.fromEntries(
        args.key.map((name) => [name, one(name)] as const).filter(([, found]) => found !== false),
      );
    },
  }),
  write: defineFunction({
    doc: 'Sets an attribute. False if there is none.',
    examples: ["salt '*' sysfs.write block/sda/queue/scheduler none"],
    args: z.object({ key, value }),
    run: write,
  }),
  attr: defineFunction({
    doc: 'Reads an attribute or, with a value, sets it. For a folder, its real path.',
    args: z.object({ key, value: value.optional() }),
    run(args, context) {
      const path = targetOf(context.host.files, args.key);
      if (path && isDirectory(context.host.files, path)) return path;
      return args.value === undefined ? read(context.host.files, path) : write({ ...args, value: args.value }, context);
    },
  }),
  target: defineFunction({
    doc: 'Where a path leads, or False.',
    args: z.object({ key, full: arg.flag.default(true).describe('The whole path, not its last part.') }),
    run: (args, { host }) => targetOf(host.files, args.key)?.replace(args.full ? '' : /.*\//, '') ?? false,
  }),
  interfaces: defineFunction({
    doc: 'The attributes below a folder, as `r`, `w` and `rw`.',
    args: z.object({ root: key }),
    run({ root }, { host: { files } }) {
      const path = targetOf(files, root);
      return path !== undefined && isDirectory(files, path) && interfacesOf(files, path);
    },
  }),
};

const chosenIn = (text: string): string => /\[(.*)\]/.exec(text)?.[1] ?? text;

const reversal = itemsReversal<{ name: string }, { text?: string }>({
  read({ name }, { host: { files } }) {
    const path = targetOf(files, name);
    const text = path && systemText(files, path);
    return path && text !== undefined ? { [path]: chosenIn(text) } : {};
  },
  put: (due, _, context) =>
    perform(
      context,
      due.map(({ key, was }) => was !== undefined && step.write(key, `${was}\n`)),
    ),
  obstacle: ({ name }, { text }) => (text === undefined ? `${name} cannot be read` : undefined),
});

const present = defineState({
  doc:
    'Sets an attribute under /sys until the next boot. Of a list of choices, the one in brackets counts.\n\n' +
    'A path that leads out of `/sys` is refused. It is tested against files on a tmpfs.',
  examples: ['kernel/mm/transparent_hugepage/enabled:\n  sysfs.present:\n    - value: never'],
  reversal,
  args: z.object({ name: key, value, config: arg.ignored() }),
  inspect({ name }, { host: { files } }) {
    const path = targetOf(files, name);
    return { path, isFolder: path && isDirectory(files, path), text: path && systemText(files, path) };
  },
  plan({ name, value: wanted }, { path = '', isFolder, text = '' }) {
    if (isFolder) return refused(`${name} is not a SysFS attribute.`);
    if (path && chosenIn(text) === wanted) return settled(`SysFS attribute ${name} is already set.`);
    return planned([step.write(path, `${wanted}\n`)], {
      would: `SysFS attribute ${name} set to be changed.`,
      did: `Updated SysFS attribute ${name} to ${wanted}`,
      changes: { [name]: /^(0|-?[1-9]\d{0,14})$/.test(wanted) ? Number(wanted) : wanted },
      preview: {},
      unmet: path ? undefined : `SysFS attribute ${name} doesn't exist.`,
    });
  },
});

export const states = { present };
