import {
  arg,
  attempt,
  defineFact,
  defineFunction,
  defineResource,
  type FunctionDefinition,
  type ReadContext,
  type StateDefinition,
  type Step,
  step,
} from '@saltern/kit';
import { splitWords, UserError } from '@saltern/values';
import * as z from 'zod';

const NOT_ON_SUSE = "It needs Debian's layout of `/etc/apache2`, which SUSE lacks.";

const KINDS = {
  module: {
    word: 'Mod',
    folder: 'mods',
    suffix: '.load',
    example: 'rewrite',
    note: 'Where Debian enables `cgid` in place of `cgi`, that counts as `cgi`.',
  },
  site: { word: 'Site', folder: 'sites', suffix: '.conf', example: 'shop', note: NOT_ON_SUSE },
  conf: { word: 'Conf', folder: 'conf', suffix: '.conf', example: 'security', note: NOT_ON_SUSE },
} as const;

type Kind = keyof typeof KINDS;

/** The tools take a name as a pattern, and SUSE's write it into a file that a shell reads. */
const nameArg = (kind: Kind) =>
  arg.text
    .refine((name) => /^[^\s/*?[\]$`"'\\;-][^\s/*?[\]$`"'\\;]*$/.test(name), `must be the plain name of one ${kind}`)
    .describe(`The name of the ${kind}, with or without its file's ending.`);

const susesModules = defineFact({ command: () => ['a2enmod', '-l'], parse: splitWords });

async function look(context: ReadContext, kind: Kind, given: string) {
  const { folder, suffix } = KINDS[kind];
  const { files, commands } = context.host;
  const bare = given.replace(kind === 'module' ? /\.(load|conf)$/ : /\.conf$/, '');
  if (kind === 'module' && (await context.grains()).get('os_family') === 'Suse') {
    const isEnabled = commands.which('a2enmod') !== undefined && (await susesModules(context)).includes(bare);
    return { name: bare, isEnabled, isAvailable: true };
  }
  const has = (state: string, name: string) => !!files.linkStatus(`/etc/apache2/${folder}-${state}/${name}${suffix}`);
  const isDefault = kind === 'site' && bare === 'default' && !has('available', bare);
  // a2enmod enables cgid in place of cgi, unless the processing module is without threads.
  const isCgid = kind === 'module' && bare === 'cgi' && !has('enabled', bare) && !has('enabled', 'mpm_prefork');
  const name = isDefault ? '000-default' : isCgid && has('enabled', 'cgid') ? 'cgid' : bare;
  return { name, isEnabled: has('enabled', name), isAvailable: has('available', name) };
}

const toolOf = (kind: Kind, verb: string): string =>
  `a2${verb === 'enable' ? 'en' : 'dis'}${KINDS[kind].word.toLowerCase()}`;

const notFound = (kind: Kind, name: string): string => `${KINDS[kind].word} ${name} Not found`;

export function switchStates(kind: Kind): Record<string, StateDefinition> {
  const failure = (verb: string, name: string): string => `Failed to ${verb} ${name} Apache ${kind}`;
  const run = (verb: string, name: string): Step => ({
    ...step.run([toolOf(kind, verb), name], { failure: failure(verb, name) }),
    // A module brings those that it needs.
    touches: kind === 'module' ? ['/etc/apache2/mods-enabled'] : undefined,
  });
  const change = (verb: string, name: string, changes: { old: string | null; new: string | null }) => ({
    would: `Apache ${kind} ${name} is set to be ${verb}d.`,
    did: '',
    changes,
  });
  const { present, absent } = defineResource({
    noun: `Apache ${kind}`,
    docs: {
      present: `Ensures that an Apache ${kind} is enabled. It does not reload the server.\n\n${KINDS[kind].note}`,
      absent: `Ensures that an Apache ${kind} is disabled. It does not reload the server.`,
    },
    identity: { name: nameArg(kind) },
    from: ({ name }, context) => look(context, kind, name),
    read: (_, { isEnabled }) => (isEnabled ? {} : undefined),
    create: (_, { name, isAvailable }) => [
      isAvailable ? run('enable', name) : step.verify(() => `${failure('enable', name)} (${notFound(kind, name)})`),
    ],
    remove: (_, __, { name }) => [run('disable', name)],
    wording: {
      kept: ({ name }) => `${name} already enabled.`,
      created: ({ name }) => change('enable', name, { old: null, new: name }),
      removed: ({ name }) => change('disable', name, { old: name, new: null }),
      missing: ({ name }) => `${name} already disabled.`,
    },
  });
  const examples = (state: string) => [`${KINDS[kind].example}: apache_${kind}.${state}`];
  return {
    enabled: { ...present, examples: examples('enabled') },
    disabled: { ...absent, examples: examples('disabled') },
  };
}

export function switchFunctions(kind: Kind): Record<string, FunctionDefinition> {
  const { word, example } = KINDS[kind];
  const key = word.toLowerCase();
  const args = z.object({ [key]: nameArg(kind) });
  const switching = (verb: 'enable' | 'disable', title: string) =>
    defineFunction({
      doc: `${title}s an Apache ${kind}, and returns its \`Status\`.`,
      examples: [`salt web1 apache.${toolOf(kind, verb)} ${example}`],
      args,
      async run({ [key]: given = '' }, context) {
        const { name, isAvailable, isEnabled } = await look(context, kind, given);
        const isThere = isAvailable || isEnabled;
        const complaint = isThere ? await attempt(context, [step.run([toolOf(kind, verb), name])]) : undefined;
        if (complaint !== undefined) throw new UserError(complaint);
        if (!isThere) context.setExitStatus(1);
        const Status = isThere ? `${word} ${given} ${verb}d` : notFound(kind, given);
        return { Name: `Apache2 ${title} ${word}`, [word]: given, Status };
      },
    });
  return {
    [toolOf(kind, 'enable')]: switching('enable', 'Enable'),
    [toolOf(kind, 'disable')]: switching('disable', 'Disable'),
    [`check_${key}_enabled`]: defineFunction({
      doc: `Returns whether an Apache ${kind} is enabled.`,
      args,
      run: async ({ [key]: given = '' }, context) => (await look(context, kind, given)).isEnabled,
    }),
  };
}
