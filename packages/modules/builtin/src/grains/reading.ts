import { arg, defineFunction, defineGetter, filterArgs, filterBy, pathDelimiter } from '@saltern/kit';
import { clone, compareText, lookup, type Mapping, str, type Value } from '@saltern/values';
import * as z from 'zod';

export const grainPath = arg.text.describe('The grain, or a path into it such as `site:rack`.');

const withoutLastQuarter = (serial: string): string =>
  serial.slice(0, Math.floor(serial.length * 0.75)).padEnd(serial.length, 'X');

const SANITIZERS = new Map<Value, (text: string) => string>([
  ['serialnumber', withoutLastQuarter],
  ['domain', () => 'DOMAINNAME'],
  ['fqdn', () => 'MINION.DOMAINNAME'],
  ...['id', 'host', 'localhost', 'nodename'].map((name) => [name, () => 'MINION'] as const),
]);

const sanitize = arg.flag.default(false).describe('Hide the names and the serial number of the machine.');

const sanitized = (grains: Mapping): Mapping =>
  new Map(Array.from(grains, ([name, value]) => [name, SANITIZERS.get(name)?.(str(value)) ?? value]));

/** A copy, since a template may change what it gets. */
function copyAt(grains: Mapping, path: string, delimiter: string, fallback: Value): Value {
  const found = lookup(grains, path, delimiter);
  return found === undefined ? fallback : clone(found);
}

const get = defineFunction({
  doc: 'The value of a grain, or a default where there is none.',
  examples: ["salt '*' grains.get os_family"],
  inDaemon: true,
  args: z.object({
    key: arg.of('text').describe('The grain, or a path into it such as `site:rack`.'),
    default: arg.of('any value').default('').describe('What to return when there is no such grain.'),
    delimiter: pathDelimiter,
    ordered: arg.flag.default(true).describe('Either value gives the same: mappings always keep their order.'),
  }),
  run: async (args, context) => copyAt(await context.grains(), str(args.key), args.delimiter, args.default),
});

defineGetter(get, async (context) => {
  const grains = await context.grains();
  return (path, fallback = '') => copyAt(grains, path, ':', fallback);
});

const filter_by = defineFunction({
  doc: 'Picks the entry of a table that fits a grain, as `map.jinja` files do for each family of systems.',
  examples: ["salt '*' grains.filter_by '{Debian: apache2, RedHat: httpd}'"],
  args: z.object({
    lookup_dict: arg.mapping.describe('Entries by the value of the grain. A key may be a glob.'),
    grain: arg.text.default('os_family').describe('The grain, or a path into it. Of a list, the first item that fits.'),
    ...filterArgs,
  }),
  run: async (args, context) => filterBy(args, lookup(await context.grains(), args.grain)),
});

export const functions = {
  get,
  fetch: get,
  filter_by,
  items: defineFunction({
    doc:
      'All grains.\n\n' +
      '`os` and `os_family` come from `/etc/os-release`. A distribution that Saltern does not know takes them from `NAME` and `ID_LIKE`. `virtual` is `virtual` on a guest whose hypervisor is unknown. `lvm` lists the volumes that are active or in `/etc/lvm/backup`. `zfs_support` says that `zpool` is installed.\n\n' +
      '`pythonversion`, `pythonexecutable` and `pythonpath` are read from the files of `python_executable`, so the third number of the version is 0. Where they tell nothing it is 3.10.11, since formulas choose between `python-*` and `python3-*` packages by it.',
    examples: ['salt web1 grains.items'],
    inDaemon: true,
    args: z.object({ sanitize }),
    async run(args, context) {
      const grains = clone(await context.grains());
      return args.sanitize ? sanitized(grains) : grains;
    },
  }),
  item: defineFunction({
    doc: 'Some grains, by the names asked for.',
    examples: ["salt '*' grains.item os osrelease"],
    inDaemon: true,
    args: z.object({
      args: arg.list(arg.text).describe('The grains, or paths into them.'),
      default: arg.of('any value').default('').describe('The value of a grain that does not exist.'),
      delimiter: pathDelimiter,
      sanitize,
    }),
    rest: 'args',
    async run(args, context) {
      const grains = await context.grains();
      const found: Mapping = new Map(
        args.args.map((path) => [path, copyAt(grains, path, args.delimiter, args.default)]),
      );
      return args.sanitize ? sanitized(found) : found;
    },
  }),
  ls: defineFunction({
    doc: 'The sorted names of all grains.',
    examples: ['salt web1 grains.ls'],
    inDaemon: true,
    run: async (_args, context) => [...(await context.grains()).keys()].map(str).sort(compareText),
  }),
  has_value: defineFunction({
    doc: 'Whether a grain exists, whatever its value.',
    examples: ["salt '*' grains.has_value site:rack"],
    inDaemon: true,
    args: z.object({ key: grainPath }),
    run: async ({ key }, context) => lookup(await context.grains(), key) !== undefined,
  }),
  equals: defineFunction({
    doc: 'Whether a grain has this value, when both are read as text.',
    examples: ["salt '*' grains.equals os Debian"],
    args: z.object({ key: grainPath, value: arg.of('any value').describe('The value to compare with.') }),
    run: async ({ key, value }, context) => str(copyAt(await context.grains(), key, ':', '')) === str(value),
  }),
};
