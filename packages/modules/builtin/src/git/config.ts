import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import {
  applyEdit,
  arg,
  argsInOrder,
  type Context,
  defineState,
  itemsReversal,
  openTarget,
  perform,
  planned,
  type ReadContext,
  type ReadOnlyHost,
  type RunningState,
  refused,
  type Step,
  settled,
  step,
} from '@saltern/kit';
import { compileRegex } from '@saltern/text';
import { append, equals, repr, UserError } from '@saltern/values';
import * as z from 'zod';
import { missingForGit } from './cloning.ts';
import { folderArg, Git, operandArg, userArgs } from './command.ts';

export const scopeArgs = {
  ...userArgs,
  global: arg.flag.default(false).describe("Use the user's own config, not a repository's."),
};
const repoArg = folderArg.optional().describe('The repository, unless `global` is set.');

export const valueArgs = {
  value: arg.text.optional().describe('The value.'),
  multivar: z
    .preprocess((input) => (typeof input === 'string' ? input.split(',') : input), arg.list(arg.text))
    .optional()
    .meta({ type: 'list of texts' })
    .describe('Several values, in order, in place of `value`.'),
};

export type Scope = Readonly<{ repo?: string; user?: string; global: boolean }>;

function scopeOption({ repo, global }: Scope): string {
  if (!global && repo === undefined)
    throw new UserError("'cwd' argument required unless global=True (in a state, 'repo')");
  return global ? '--global' : '--local';
}

const gitIn = <H extends ReadOnlyHost>(host: H, scope: Scope): Git<H> =>
  new Git(host, scope, scope.global ? '/' : scope.repo);

/** `patterns` are git's own, for the keys and then for the values. */
export async function readConfig(host: ReadOnlyHost, scope: Scope, patterns = ['']): Promise<Map<string, string[]>> {
  const words = ['config', scopeOption(scope), '--null', '--get-regexp', '--', ...patterns];
  const { status, stdout, stderr } = await gitIn(host, scope).query(...words);
  // Status 1 only says that there is no key.
  if (status !== 0 && status !== 1) throw new UserError(`Command 'git config' failed: ${stderr.trim()}`);
  const config = new Map<string, string[]>();
  for (const entry of stdout.split('\0').slice(0, -1)) {
    const [key = '', ...lines] = entry.split('\n');
    append(config, key, lines.join('\n'));
  }
  return config;
}

/** git lists sections and names in lower case, and subsections as they are. */
export const canonicalKey = (key: string): string => key.replace(/^[^.]*|[^.]*$/g, (part) => part.toLowerCase());

export function wantedValues({ value, multivar }: z.output<z.ZodObject<typeof valueArgs>>): string[] {
  if (value !== undefined && multivar) throw new UserError("Only one of 'value' and 'multivar' is permitted");
  if (value === undefined && !multivar?.length) throw new UserError("One of 'value' and 'multivar' is required");
  return multivar ?? [value as string];
}

export const changing = (scope: Scope, commands: readonly string[][]): Step =>
  step.later(({ host }) => commands.map((words) => gitIn(host, scope).step(['config', scopeOption(scope), ...words])));

/** With `adds`, the key's other values stay. */
type ValuesStep = Step & Readonly<{ scope: Scope; key: string; values: readonly string[]; adds?: boolean }>;

const MAY_BE_SECRET = /:\/\/[^/\s]*@|\.(extraheader|\w*(pass|password|token|secret)) /i;

/** git takes a value only as an argument, so a secret is set as a marker, which is then replaced in the file. */
export async function setValues(
  { scope, key, values, adds }: ValuesStep,
  context: Context & { readonly state?: RunningState },
): Promise<void> {
  const isSecret = context.state?.holdsSecret() || values.some((value) => MAY_BE_SECRET.test(`${key} ${value}`));
  const [git, marker] = [gitIn(context.host, scope), `saltern-${randomUUID()}-`];
  const words = isSecret ? values.map((_, at) => marker + at) : values;
  for (const [at, word] of words.entries()) {
    const verb = at === 0 && !adds ? '--replace-all' : '--add';
    await git.run(['config', scopeOption(scope), verb, '--', key, word]);
  }
  if (!isSecret) return;
  const origin = ['config', '--global', '--null', '--show-origin', '--get', '--', key, marker];
  const path = scope.global
    ? (await git.read(origin)).replace(/^file:|\0.*/gs, '')
    : resolve(git.cwd, await git.read(['rev-parse', '--git-path', 'config']));
  const { file } = openTarget(context, path);
  const quoted = (value = ''): string => `"${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const body = file.body.replace(new RegExp(`${marker}(\\d+)`, 'g'), (_, at) => quoted(values[Number(at)]));
  applyEdit({ rewrite: { file, body } }, context);
}

async function inspect(scope: Scope, { host }: ReadContext) {
  const isMissing = scopeOption(scope) === '--local' && host.files.status(scope.repo as string) === undefined;
  const unmet = missingForGit(host, scope) ?? (isMissing ? `Repository ${scope.repo} does not exist` : undefined);
  return { config: unmet ? new Map<string, string[]>() : await readConfig(host, scope), unmet };
}

const reversal = itemsReversal<Scope>({
  read: async (scope, context) =>
    Object.fromEntries(
      Array.from((await inspect(scope, context)).config, ([key, values]) => [key, JSON.stringify(values)]),
    ),
  async put(due, scope, context) {
    for (const { key, was } of due) {
      if (was === undefined) await perform(context, [changing(scope, [['--unset-all', '--', key]])]);
      else await setValues({ scope, key, values: JSON.parse(was) }, context);
    }
  },
});

const configSet = defineState({
  doc: "Sets a key in a repository's or a user's git config.",
  examples: ['user.email:\n  git.config_set:\n    - value: shop@example.com\n    - repo: /srv/shop'],
  reversal,
  args: argsInOrder('name value multivar repo user password output_encoding', {
    name: operandArg.describe('The key.'),
    ...valueArgs,
    repo: repoArg,
    ...scopeArgs,
  }),
  inspect,
  plan(args, { config, unmet }) {
    const [values, old] = [wantedValues(args), config.get(canonicalKey(args.name)) ?? null];
    const subject = `${args.global ? 'Global key ' : ''}'${args.name}'`;
    const shown = args.multivar ? repr(values) : `'${args.value}'`;
    if (equals(old, values)) return settled(`${subject} is already set to ${shown}`);
    const [preview, done] = [{ old, new: values }, `${old ? 'set to' : 'added as'} ${shown}`];
    const steps = [{ scope: args, key: args.name, values, changes: { [args.name]: preview }, preview }];
    return { steps, would: `${subject} would be ${done}`, did: `${subject} was ${done}`, unmet };
  },
  apply: setValues,
});

export const unsetArgs = {
  value_regex: arg.text.optional().describe('Only values that this matches.'),
  all: arg.flag.default(false).describe('Allow several keys or values to match.'),
};

const configUnset = defineState({
  doc: "Removes keys from a repository's or a user's git config.",
  examples: ['http.proxy:\n  git.config_unset:\n    - global: True\n    - user: shop'],
  reversal,
  args: argsInOrder('name value_regex repo user password output_encoding', {
    name: arg.text.describe('The key, or a regular expression for whole keys.'),
    ...unsetArgs,
    repo: repoArg,
    ...scopeArgs,
  }),
  inspect,
  plan(args, { config, unmet }) {
    const [keyPattern, valuePattern] = [compileRegex(args.name), compileRegex(args.value_regex ?? '')];
    const matches = [...config]
      .filter(([key]) => key === canonicalKey(args.name) || keyPattern.fullMatch(key))
      .map(([key, values]) => ({ key, doomed: values.filter((value) => valuePattern.search(value)) }))
      .filter(({ doomed }) => doomed.length > 0);
    if (matches.length === 0) return { ...settled('No matching keys are set'), unmet };
    const crowded = matches.find(({ doomed }) => doomed.length > 1);
    if (crowded && !args.all)
      return refused(`Multiple values are matched by key '${crowded.key}', set 'all' to True to unset them all`);
    const exactly = (value: string): string => `^${value.replace(/[\\^$.*+?()[{|]/g, '\\$&')}$`;
    const commands = matches.flatMap(({ key, doomed }) =>
      doomed.length === config.get(key)?.length
        ? [['--unset-all', '--', key]]
        : [...new Set(doomed)].map((value) => ['--unset-all', '--', key, exactly(value)]),
    );
    const changes = Object.fromEntries(matches.map(({ key, doomed }) => [key, doomed]));
    const count = `${matches.length} key(s)`;
    const words = { would: `${count} would have value(s) unset`, did: `${count} had value(s) unset` };
    return planned([changing(args, commands)], { ...words, changes });
  },
});

export const states = { config_set: configSet, config_unset: configUnset };
