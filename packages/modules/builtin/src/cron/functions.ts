import { arg, attempt, type Context, defineFunction, step, textOf, wordArg } from '@saltern/kit';
import { type LooseRecord, UserError } from '@saltern/values';
import * as z from 'zod';
import * as cron from './arguments.ts';
import { crontab, editSteps } from './crontab.ts';
import * as tables from './table.ts';

const { userArg: user, commandArg: cmd, labelArgs } = cron;
const { identifier } = labelArgs;

async function change(context: Context, owner: string, edit: (table: tables.CronTable) => tables.TableEdit) {
  const tab = await crontab(context, owner);
  const edited = edit(tab.table);
  const complaint = await attempt(context, editSteps(tab, edited));
  if (complaint !== undefined) throw new UserError(complaint);
  return edited.outcome;
}

function describeJob(job: tables.Job): LooseRecord {
  const { identifier = null, command, comment = null, commented } = job;
  const when = tables.isSpecial(job) ? { spec: job.schedule[0] } : cron.fieldsOf(job.schedule);
  return { ...when, identifier, cmd: command, comment, commented };
}

const listTab = defineFunction({
  doc: "A user's crontab: the lines above the managed part, and that part's jobs, special jobs and variables.",
  examples: ['salt web1 cron.list_tab root'],
  args: z.object({ user }),
  async run(args, context) {
    const { own, entries } = (await crontab(context, args.user)).table;
    const jobs = entries.flatMap(({ job }) => job ?? []);
    return {
      pre: own.map((line) => textOf(line).toWellFormed()),
      crons: jobs.filter((job) => !tables.isSpecial(job)).map(describeJob),
      special: jobs.filter(tables.isSpecial).map(describeJob),
      env: entries.flatMap(({ variable }) => (variable ? [{ ...variable }] : [])),
    };
  },
});

const onlyWith = (field: string) => wordArg.optional().describe(`Only if the job has this \`${field}\`.`);

const removeJob = defineFunction({
  doc: 'Removes a job. Returns `removed` or `absent`.',
  examples: ['salt web1 cron.rm_job root /usr/local/bin/backup'],
  args: z.object({
    user,
    cmd,
    minute: onlyWith('minute'),
    hour: onlyWith('hour'),
    daymonth: onlyWith('daymonth'),
    month: onlyWith('month'),
    dayweek: onlyWith('dayweek'),
    identifier,
  }),
  run(args, context) {
    const schedule = cron.FIELD_NAMES.map((field) => args[field]);
    return change(context, args.user, (table) => tables.removeJob(table, args.cmd, args.identifier, schedule));
  },
});

export const functions = {
  list_tab: listTab,
  ls: listTab,
  rm_job: removeJob,
  rm: removeJob,
  rm_special: defineFunction({
    doc: 'Removes a job that runs at `@reboot`, `@daily` or the like. Returns `removed` or `absent`.',
    args: z.object({ user, cmd, special: onlyWith('special'), identifier }),
    run: (args, context) =>
      change(context, args.user, (table) => tables.removeJob(table, args.cmd, args.identifier, [args.special])),
  }),
  raw_cron: defineFunction({
    doc: "The text of a user's crontab.",
    examples: ["salt '*' cron.raw_cron root"],
    args: z.object({ user }),
    run: async (args, context) => (await crontab(context, args.user)).file.body.toWellFormed(),
  }),
  write_cron_file: defineFunction({
    doc: "Makes a file a user's whole crontab. Returns False if `crontab` refuses it.",
    args: z.object({ user, path: arg.text.describe('The file.') }),
    async run(args, context) {
      const stdin = context.host.files.read(args.path);
      if (stdin === undefined) throw new UserError(`File not found: ${args.path}`);
      const { argv } = await crontab(context, args.user);
      return (await attempt(context, [step.run([...argv, '-'], { stdin })])) === undefined;
    },
  }),
  get_entry: defineFunction({
    doc: 'The job with this identifier or command, or False.',
    args: z.object({ user, identifier, cmd: arg.text.optional().describe('The command.') }),
    async run(args, context) {
      const jobs = (await crontab(context, args.user)).table.entries.flatMap(({ job }) => job ?? []);
      const found = jobs.find((job) =>
        args.identifier ? job.identifier === args.identifier : job.command === args.cmd,
      );
      return found ? describeJob(found) : false;
    },
  }),
  set_job: defineFunction({
    doc: 'Sets a job. Returns `new`, `updated` or `present`.',
    examples: ["salt '*' cron.set_job root minute=0 hour=3 cmd=/usr/local/bin/backup"],
    args: z.object({ user, ...cron.scheduleArgs, cmd, ...labelArgs }),
    run: (args, context) =>
      change(context, args.user, (table) => {
        const current = tables.findJob(table, args.cmd, args.identifier)?.job?.schedule;
        const schedule = cron.scheduleOf(args, current, cron.drawForSchedule());
        return tables.setJob(table, { ...args, command: args.cmd, schedule });
      }),
  }),
  set_special: defineFunction({
    doc: 'Sets a job that runs at `@reboot`, `@daily` or the like. Returns `new`, `updated` or `present`.',
    examples: ['salt web1 cron.set_special root @reboot /usr/local/bin/warm-cache'],
    args: z.object({ user, special: cron.specialArg, cmd, ...labelArgs }),
    run: (args, context) =>
      change(context, args.user, (table) =>
        tables.setJob(table, { ...args, command: args.cmd, schedule: [args.special] }),
      ),
  }),
  set_env: defineFunction({
    doc: 'Sets a variable. Returns `new`, `updated` or `present`.',
    examples: ['salt web1 cron.set_env root MAILTO ops@example.com'],
    args: z.object({ user, name: cron.variableNameArg, value: cron.variableValueArg }),
    run: (args, context) => change(context, args.user, (table) => tables.setVariable(table, args)),
  }),
  rm_env: defineFunction({
    doc: 'Removes a variable. Returns `removed` or `absent`.',
    examples: ['salt web1 cron.rm_env root MAILTO'],
    args: z.object({ user, name: cron.variableNameArg }),
    run: (args, context) => change(context, args.user, (table) => tables.removeVariable(table, args.name)),
  }),
};
