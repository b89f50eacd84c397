import { arg, type Context, defineFunction, defineState, type ReadContext, settled } from '@saltern/kit';
import { isCollection, isMapping, type Mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';

/** Variables with their new values; null removes one. */
type Assignments = Map<string, string | null>;

const variablesOf = ({ host }: ReadContext) => new Map(Object.entries(host.process.env) as [string, string][]);

function assignmentsOf(wanted: Mapping, falseUnsets: boolean, cleared: Iterable<string> = []): Assignments {
  const assignments: Assignments = new Map(Array.from(cleared, (name) => [name, null]));
  for (const [key, value] of wanted) {
    const name = str(key);
    if (!/^[^=\0]+$/.test(name)) throw new UserError(`'${name}' cannot be the name of an environment variable`);
    if (value === null || isCollection(value) || str(value).includes('\0')) {
      throw new UserError(`The value of the environment variable ${name} must be text or False`);
    }
    if (value === false) assignments.set(name, falseUnsets ? null : '');
    else assignments.set(name, str(value));
  }
  return assignments;
}

function assign({ host }: Context, assignments: Assignments): Mapping {
  for (const [name, value] of assignments) host.process.setVariable(name, value);
  return assignments;
}

const key = arg.text.describe('The name of the variable.');
const fallback = arg.of('any value').default('').describe('What stands for a variable that is not set.');
const false_unsets = arg.flag.default(false).describe('False removes a variable, where it would empty it.');
const permanent = arg.ignored(false);
const settingArgs = {
  false_unsets,
  clear_all: arg.flag.default(false).describe('Remove every variable that is not named.'),
  update_minion: arg.ignored(false),
  permanent,
};

export const functions = {
  get: defineFunction({
    doc: 'Returns an environment variable of the job.',
    examples: ["salt '*' environ.get PATH"],
    args: z.object({ key, default: fallback }),
    run: (args, context) => variablesOf(context).get(args.key) ?? args.default,
  }),
  item: defineFunction({
    doc: 'Returns some environment variables, as a mapping.',
    examples: ["salt '*' environ.item '[LANG, TZ]'"],
    args: z.object({ keys: arg.list(arg.text).describe('The names of the variables.'), default: fallback }),
    run: (args, context) =>
      new Map<Value, Value>(args.keys.map((name) => [name, variablesOf(context).get(name) ?? args.default])),
  }),
  items: defineFunction({
    doc: 'Returns all environment variables.',
    examples: ["salt '*' environ.items"],
    run: (_args, context) => variablesOf(context),
  }),
  has_value: defineFunction({
    doc: 'Returns whether a variable is set, and to `value` if that is given.',
    args: z.object({ key, value: arg.text.optional().describe('The value that it must have.') }),
    run: ({ key, value }, context) =>
      value === undefined ? variablesOf(context).has(key) : variablesOf(context).get(key) === value,
  }),
  setval: defineFunction({
    doc: 'Sets a variable for the rest of the job, and returns its value.',
    args: z.object({ key, val: arg.of('text', 'boolean').describe('The value, or False.'), false_unsets, permanent }),
    run: (args, context) =>
      assign(context, assignmentsOf(new Map([[args.key, args.val]]), args.false_unsets)).get(args.key),
  }),
  setenv: defineFunction({
    doc: 'Sets variables for the rest of the job, and returns their values.',
    args: z.object({ environ: arg.mapping.describe('The variables with their values.'), ...settingArgs }),
    run: ({ environ, false_unsets, clear_all }, context) =>
      assign(context, assignmentsOf(environ, false_unsets, clear_all ? variablesOf(context).keys() : [])),
  }),
};

export const states = {
  setenv: defineState({
    doc: 'Sets environment variables for the later states of the run.',
    examples: ['LANG:\n  environ.setenv:\n    - value: C.UTF-8'],
    undoable: 'needless',
    args: z.object({
      name: key,
      value: arg
        .of('text', 'boolean', 'mapping')
        .describe('The value, or a mapping of several variables to their values.'),
      ...settingArgs,
    }),
    inspect: (_args, context) => variablesOf(context),
    plan({ name, value, ...args }, current) {
      const wanted: Mapping = isMapping(value) ? value : new Map([[name, value]]);
      const all = assignmentsOf(wanted, args.false_unsets, args.clear_all ? current.keys() : []);
      const changes: Assignments = new Map([...all].filter(([variable, to]) => (current.get(variable) ?? null) !== to));
      if (changes.size === 0) {
        const did = 'Environ values were already set with the correct values';
        return { ...settled(did), would: 'Environ values are already set with the correct values' };
      }
      return {
        steps: [{ changes, touches: [] }],
        would: 'Environ values will be changed',
        did: 'Environ values were set',
      };
    },
    apply: ({ changes }: { changes: Assignments }, context) => void assign(context, changes),
  }),
};
