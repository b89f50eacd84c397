import {
  arg,
  argsInOrder,
  backupSteps,
  defineResource,
  defineState,
  fetchArgs,
  isFile,
  parseTextFile,
  planned,
  REDACTED,
  readSource,
  type Step,
  settled,
  templateArgs,
} from '@saltern/kit';
import { unifiedDiff } from '@saltern/text';
import * as z from 'zod';
import * as cron from './arguments.ts';
import { type Crontab, editSteps, inspectCrontab, install, reversal } from './crontab.ts';
import * as tables from './table.ts';

const SPOOLS = ['/var/spool/cron/crontabs', '/var/spool/cron/tabs', '/var/spool/cron'];

const user = cron.userArg.default('root');

type Named = Readonly<{ name: string; user: string }>;

const notCommitted = (subject: string, owner: string): string =>
  `${subject} for user ${owner} failed to commit with error \n`;

const commit = (kind: string, { name, user }: Named, tab: Crontab, edit: tables.TableEdit): Step[] =>
  editSteps(tab, edit, notCommitted(`${kind} ${name}`, user));

function wordingFor(kind: string) {
  const changed =
    (verb: string, where?: string) =>
    ({ name, user }: Named) => ({
      would: `${kind} ${name} is set to be ${verb}`,
      did: `${kind} ${name} ${verb}${where ? ` ${where} ${user}'s crontab` : ''}`,
      changes: { [user]: name },
      preview: {},
    });
  return {
    kept: ({ name }: Named) => `${kind} ${name} already present`,
    created: (args: Named, { unmet }: Crontab) => ({ ...changed('added', 'to')(args), unmet }),
    updated: changed('updated'),
    removed: changed('removed', 'from'),
    missing: ({ name }: Named) => ({ would: `${kind} ${name} is absent`, did: `${kind} ${name} already absent` }),
  };
}

const { identifier, ...labels } = cron.labelArgs;
const jobIdentity = { name: cron.commandArg, user, identifier };
const jobAttributes = { ...cron.scheduleArgs, ...labels, special: cron.specialArg.optional() };

function withJob(
  args: z.output<z.ZodObject<typeof jobIdentity & typeof jobAttributes>>,
  { table, draws }: Crontab & { draws: number[] },
): tables.TableEdit {
  const { name: command, identifier = command, special, comment, commented } = args;
  const current = tables.findJob(table, command, identifier)?.job?.schedule;
  const schedule = special ? [special] : cron.scheduleOf(args, current, draws);
  return tables.setJob(table, { schedule, command, identifier, comment, commented });
}

const { present, absent } = defineResource({
  noun: 'Cron job',
  docs: {
    present:
      "Keeps a job in a user's crontab, below the line that marks the managed part. Its identifier is the " +
      'command by default.\n\n' +
      "The marker line and `SALT_CRON_IDENTIFIER` are Salt's, so either program can take over the other's " +
      'crontab. If `crontab -l` fails for any reason but a missing table, nothing is written.',
    absent: "Removes a job from the managed part of a user's crontab.",
  },
  examples: [
    '/usr/local/bin/backup:\n  cron.present:\n    - minute: random\n    - hour: 3',
    '/usr/local/bin/backup:\n  cron.absent: []',
  ],
  identity: jobIdentity,
  attributes: jobAttributes,
  removalOptions: {
    special: cron.specialArg.optional().describe('Only if the job runs at this time, such as `@reboot`.'),
  },
  order: { present: `name user ${cron.FIELD_NAMES.join(' ')} comment commented identifier` },
  from: async (args, context) => ({ ...(await inspectCrontab(args, context)), draws: cron.drawForSchedule() }),
  read({ name, identifier = name }, { table }) {
    const { command, schedule, ...rest } = tables.findJob(table, name, identifier)?.job ?? {};
    if (schedule === undefined) return undefined;
    return { name: command, ...rest, ...(schedule.length === 1 ? { special: schedule[0] } : cron.fieldsOf(schedule)) };
  },
  matches: (args, _, tab) => withJob(args, tab).outcome === 'present',
  create: (args, tab) => commit('Cron', args, tab, withJob(args, tab)),
  remove: (args, _, tab) =>
    commit('Cron', args, tab, tables.removeJob(tab.table, args.name, args.identifier, [args.special])),
  wording: wordingFor('Cron'),
  reversal,
});

const { present: env_present, absent: env_absent } = defineResource({
  noun: 'Cron variable',
  docs: {
    present: "Sets a variable in the managed part of a user's crontab.",
    absent: "Removes a variable from the managed part of a user's crontab.",
  },
  examples: ['MAILTO:\n  cron.env_present:\n    - value: ops@example.com', 'MAILTO:\n  cron.env_absent: []'],
  identity: { name: cron.variableNameArg, user },
  attributes: { value: cron.variableValueArg },
  order: { present: 'name value user' },
  from: inspectCrontab,
  read: ({ name }, { table }) => tables.findVariable(table, name)?.variable,
  matches: (args, _, { table }) => tables.setVariable(table, args).outcome === 'present',
  create: (args, tab) => commit('Cron env', args, tab, tables.setVariable(tab.table, args)),
  remove: (args, _, tab) => commit('Cron env', args, tab, tables.removeVariable(tab.table, args.name)),
  wording: wordingFor('Cron env'),
  reversal,
});

const file = defineState({
  doc: "Makes a file the whole of a user's crontab.",
  examples: ['salt://cron/deploy.crontab:\n  cron.file:\n    - user: deploy'],
  reversal,
  args: argsInOrder('name source_hash source_hash_name user template context replace defaults backup', {
    backup: z
      .enum(['', 'minion', 'both'], 'must be minion')
      .default('')
      .describe("With `minion`, keep the old crontab in the minion's cache."),
    name: arg.text.describe('The source of the crontab.'),
    user,
    ...fetchArgs,
    ...templateArgs,
    replace: arg.flag.default(true).describe('Replace a crontab that the user already has.'),
  }),
  async inspect(args, context) {
    const { body } = parseTextFile(args.name, await readSource(context, { ...args, source: args.name }, args.name));
    // A CR would become part of each command.
    const wanted = body.replaceAll('\r\n', '\n').replace(/(?<=[^\n])$/, '\n');
    const isSecret = context.state.holdsSecret();
    const spooled = args.backup && !isSecret ? SPOOLS.map((folder) => `${folder}/${args.user}`) : [];
    const stored = spooled.find((path) => isFile(context.host.files, path));
    const tab = await inspectCrontab(args, context);
    return { tab, wanted, isSecret, backup: stored ? backupSteps(context, stored) : [] };
  },
  plan({ user: owner, replace }, { tab, wanted, isSecret, backup }) {
    const current = tab.file;
    const subject = `Crontab for user ${owner}`;
    if (current.body === wanted || (!replace && current.body !== ''))
      return settled(`${subject} is in the correct state`);
    // Salt shows a missing table as one empty line.
    const diff = isSecret ? REDACTED : unifiedDiff(current.body || '\n', wanted).toWellFormed();
    return planned([...backup, install(tab, wanted, notCommitted('Crontab', owner))], {
      would: `The following values are set to be changed:\ndiff: ${diff}\n`,
      did: `${subject} was updated`,
      unmet: tab.unmet,
      changes: { diff },
      preview: {},
    });
  },
});

export const states = { present, absent, file, env_present, env_absent };
