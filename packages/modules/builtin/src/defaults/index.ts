import { parseJson, parseYaml } from '@saltern/codecs';
import { arg, type Context, defineFunction } from '@saltern/kit';
import { trusted } from '@saltern/template';
import { readTreeText } from '@saltern/tree';
import { clone, lookup, type Mapping, mergeInto, UserError, type Value } from '@saltern/values';
import * as z from 'zod';

const handlingArgs = {
  in_place: arg.flag.default(true).describe('Change `dest` itself, and not a copy of it.'),
  convert_none: arg.flag.default(true).describe('Take None for an empty mapping.'),
};

type Handling = z.output<z.ZodObject<typeof handlingArgs>>;

function asMapping(value: Value, { convert_none }: Handling): Mapping {
  if (value === null && convert_none) return new Map();
  if (value instanceof Map) return value;
  throw new UserError('Cannot update using non-dict types in dictupdate.update()');
}

function destinationOf(dest: Value, handling: Handling): Mapping {
  if (dest === null && handling.in_place) throw new UserError("Can't perform in-place merge into NoneType");
  return asMapping(handling.in_place ? dest : clone(dest), handling);
}

async function defaultsOf(formula: string, context: Context): Promise<Value | undefined> {
  for (const [suffix, parse] of Object.entries({ yaml: parseYaml, json: parseJson })) {
    const file = `${formula}/defaults.${suffix}`;
    const text = await readTreeText(context.files, context.saltenv, file);
    if (text !== undefined) return parse(trusted(text, context), { file });
  }
  return undefined;
}

export const functions = {
  get: defineFunction({
    doc: "A value of a formula's `defaults.yaml` or `defaults.json`.",
    examples: ['salt web1 defaults.get nginx:server:port'],
    args: z.object({
      key: arg.text.describe("The formula's folder, then the path in its file: `nginx:server:port`."),
      default: arg.of('any value').default('').describe('What to return when there is no such file or value.'),
    }),
    async run(args, context) {
      const [formula = '', ...path] = args.key.split(':');
      const data = await defaultsOf(formula, context);
      const found = data === undefined || path.length === 0 ? data : lookup(data, path.join(':'));
      return found === undefined ? args.default : found;
    },
  }),
  merge: defineFunction({
    doc: 'Merges one mapping into another at every depth, and returns the result.',
    examples: ["salt web1 defaults.merge '{port: 80, user: www}' '{port: 8080}'"],
    args: z.object({
      dest: arg.of('mapping').describe('The mapping to merge into.'),
      src: arg.of('mapping').describe('The mapping that wins.'),
      merge_lists: arg.flag.default(false).describe('Join lists, where the later would replace the earlier.'),
      ...handlingArgs,
    }),
    run: (args) =>
      mergeInto(destinationOf(args.dest, args), asMapping(args.src, args), { mergeLists: args.merge_lists }),
  }),
  deepcopy: defineFunction({
    doc: 'A copy that shares no list or mapping with the original.',
    args: z.object({ source: arg.of('any value').describe('What to copy.') }),
    run: ({ source }) => clone(source),
  }),
  update: defineFunction({
    doc: 'Merges each value of a mapping over the same defaults, and returns the mapping.',
    args: z.object({
      dest: arg.of('mapping').describe('A mapping of mappings, such as settings by host.'),
      defaults: arg.of('mapping').describe('What each of them gets unless it says otherwise.'),
      merge_lists: arg.flag.default(true).describe("Join lists, with the defaults' items first."),
      ...handlingArgs,
    }),
    run(args) {
      const members = destinationOf(args.dest, args);
      const defaults = asMapping(args.defaults, args);
      for (const [name, own] of members) {
        members.set(name, mergeInto(clone(defaults), asMapping(own, args), { mergeLists: args.merge_lists }));
      }
      return members;
    },
  }),
};
