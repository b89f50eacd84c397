import {
  type Applied,
  arg,
  argsInOrder,
  type Context,
  defineState,
  isFile,
  type Module,
  type Plan,
  parseTextFile,
  type ReadContext,
  type Rewrite,
  type Step,
  settled,
  type TextFile,
  withLines,
} from '@saltern/kit';
import { unifiedDiff } from '@saltern/text';
import * as z from 'zod';
import { backUp } from '../file/managed/backups.ts';
import { REDACTED } from '../file/secrecy.ts';
import { fetchArgs } from '../file/sources/source.ts';
import { readSource, templateArgs } from '../file/sources/template.ts';
import { findUser } from '../user/name-service.ts';
import * as cron from './arguments.ts';
import { emptyCrontab, obstacle, readCrontab, writeCrontab } from './crontab.ts';
import {
  type CronTable,
  findJob,
  parseTable,
  removeJob,
  removeVariable,
  setJob,
  setVariable,
  type TableEdit,
  tableLines,
} from './table.ts';

const SPOOLS = ['/var/spool/cron/crontabs', '/var/spool/cron/tabs', '/var/spool/cron'];

const user = cron.userArg.default('root');

interface CronFacts {
  readonly file: TextFile;
  readonly table: CronTable;
  readonly unmet?: string;
  readonly draws: readonly number[];
}

interface CronStep extends Step {
  readonly user: string;
  readonly rewrite: Rewrite;
  readonly subject: string;
  readonly keepsBackup?: boolean;
}

async function inspect(args: { readonly user: string }, { host }: ReadContext): Promise<CronFacts> {
  await findUser(host, args.user);
  const unmet = obstacle(host, args.user);
  const file = unmet === undefined ? await readCrontab(host, args.user) : emptyCrontab(args.user);
  return { file, table: parseTable(file.lines), unmet, draws: cron.drawForSchedule() };
}

async function apply({ user: owner, rewrite, subject, keepsBackup }: CronStep, context: Context): Promise<Applied> {
  const { host } = context;
  const stored = keepsBackup && SPOOLS.map((folder) => `${folder}/${owner}`).find((path) => isFile(host.files, path));
  if (stored) backUp(context, stored);
  const complaint = await writeCrontab(host, owner, rewrite);
  if (complaint === undefined) return {};
  return {
    failed: true,
    changes: {},
    comment: `${subject} for user ${owner} failed to commit with error \n${complaint}`,
  };
}

function planEdit(
  kind: string,
  args: Readonly<{ name: string; user: string }>,
  facts: CronFacts,
  edit: TableEdit,
): Plan<CronStep> {
  const subject = `${kind} ${args.name}`;
  if (edit.outcome === 'present') return settled(`${subject} already present`);
  if (edit.outcome === 'absent') return { steps: [], would: `${subject} is absent`, did: `${subject} already absent` };
  const [verb, where] = { new: ['added', 'to'], updated: ['updated'], removed: ['removed', 'from'] }[edit.outcome];
  const rewrite = withLines(facts.file, tableLines(edit.table));
  return {
    steps: [{ user: args.user, rewrite, subject, changes: { [args.user]: args.name }, preview: {} }],
    would: `${subject} is set to be ${verb}`,
    did: `${subject} ${verb}${where ? ` ${where} ${args.user}'s crontab` : ''}`,
    unmet: facts.unmet,
  };
}

const present = defineState({
  doc: "Keeps a job in a user's crontab, below the line that marks the managed part. Its identifier is the command by default.",
  args: argsInOrder(`name user ${cron.FIELD_NAMES.join(' ')} comment commented identifier`, {
    name: cron.commandArg,
    user,
    ...cron.scheduleArgs,
    ...cron.labelArgs,
    special: cron.specialArg.optional(),
  }),
  inspect,
  plan(args, facts) {
    const { name: command, identifier = command, special, comment, commented } = args;
    const current = findJob(facts.table, command, identifier)?.job?.schedule;
    const schedule = special ? [special] : cron.scheduleOf(args, current, facts.draws);
    return planEdit('Cron', args, facts, setJob(facts.table, { schedule, command, identifier, comment, commented }));
  },
  apply,
});

const absent = defineState({
  doc: "Removes a job from the managed part of a user's crontab.",
  args: z.object({
    name: cron.commandArg,
    user,
    identifier: cron.labelArgs.identifier,
    special: cron.specialArg.optional().describe('Only if the job runs at this time, such as `@reboot`.'),
  }),
  inspect,
  plan: (args, facts) =>
    planEdit('Cron', args, facts, removeJob(facts.table, args.name, args.identifier ?? args.name, [args.special])),
  apply,
});

const file = defineState({
  doc: "Makes a file the whole of a user's crontab.",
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
    return { ...(await inspect(args, context)), wanted, isSecret: context.state.holdsSecret() };
  },
  plan({ user: owner, replace, backup }, { file: current, wanted, unmet, isSecret }): Plan<CronStep> {
    const subject = `Crontab for user ${owner}`;
    if (current.body === wanted || (!replace && current.body !== ''))
      return settled(`${subject} is in the correct state`);
    // Salt shows a missing table as one empty line.
    const diff = isSecret ? REDACTED : unifiedDiff(current.body || '\n', wanted).toWellFormed();
    return {
      steps: [
        {
          user: owner,
          rewrite: { file: current, body: wanted },
          subject: 'Crontab',
          keepsBackup: backup !== '' && !isSecret,
          changes: { diff },
          preview: {},
        },
      ],
      would: `The following values are set to be changed:\ndiff: ${diff}\n`,
      did: `${subject} was updated`,
      unmet,
    };
  },
  apply,
});

export const states: Module['states'] = {
  present,
  absent,
  file,
  env_present: defineState({
    doc: "Sets a variable in the managed part of a user's crontab.",
    args: z.object({ name: cron.variableNameArg, value: cron.variableValueArg, user }),
    inspect,
    plan: (args, facts) => planEdit('Cron env', args, facts, setVariable(facts.table, args)),
    apply,
  }),
  env_absent: defineState({
    doc: "Removes a variable from the managed part of a user's crontab.",
    args: z.object({ name: cron.variableNameArg, user }),
    inspect,
    plan: (args, facts) => planEdit('Cron env', args, facts, removeVariable(facts.table, args.name)),
    apply,
  }),
};
