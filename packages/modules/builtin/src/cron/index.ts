import { arg, type Context, defineFunction, type Module, textOf, withLines, wordArg } from '@saltern/kit';
import { type LooseRecord, UserError } from '@saltern/values';
import * as z from 'zod';
import * as cron from './arguments.ts';
import { readCrontab, writeCrontab } from './crontab.ts';
import * as tables from './table.ts';

const { userArg: user, commandArg: cmd, labelArgs } = cron;
const { identifier } = labelArgs;

const tableOf = async ({ host }: Context, owner: string): Promise<tables.CronTable> =>
  tables.parseTable((await readCrontab(host, owner)).lines);

async function change(
  { host }: Context,
  owner: string,
  edit: (table: tables.CronTable) => tables.TableEdit,
): Promise<string> {
  const file = await readCrontab(host, owner);
  const { table, outcome } = edit(tables.parseTable(file.lines));
  if (outcome === 'present' || outcome === 'absent') return outcome;
  const complaint = await writeCrontab(host, owner, withLines(file, tables.tableLines(table)));
  if (complaint !== undefined) throw new UserError(complaint);
  return outcome;
}

function describeJob(job: tables.Job): LooseRecord {
  const fields = Object.fromEntries(cron.FIELD_NAMES.map((field, at) => [field, job.schedule[at]]));
  const labels = { identifier: job.identifier ?? null, cmd: job.command, comment: job.comment ?? null };
  return { ...(tables.isSpecial(job) ? { spec: job.schedule[0] } : fields), ...labels, commented: job.commented };
}

const listTab = defineFunction({
  doc: "A user's crontab: the lines above the managed part, and that part's jobs, special jobs and variables.",
  args: z.object({ user }),
  async run(args, context) {
    const { own, entries } = await tableOf(context, args.user);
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
    return change(context, args.user, (table) =>
      tables.removeJob(table, args.cmd, args.identifier ?? args.cmd, schedule),
    );
  },
});

export const functions: Module['functions'] = {
  list_tab: listTab,
  ls: listTab,
  rm_job: removeJob,
  rm: removeJob,
  rm_special: defineFunction({
    doc: 'Removes a job that runs at `@reboot`, `@daily` or the like. Returns `removed` or `absent`.',
    args: z.object({ user, cmd, special: onlyWith('special'), identifier }),
    run: (args, context) =>
      change(context, args.user, (table) =>
        tables.removeJob(table, args.cmd, args.identifier ?? args.cmd, [args.special]),
      ),
  }),
  raw_cron: defineFunction({
    doc: "The text of a user's crontab.",
    args: z.object({ user }),
    run: async (args, { host }) => (await readCrontab(host, args.user)).body.toWellFormed(),
  }),
  get_entry: defineFunction({
    doc: 'The job with this identifier or command, or False.',
    args: z.object({ user, identifier, cmd: arg.text.optional().describe('The command.') }),
    async run(args, context) {
      const jobs = (await tableOf(context, args.user)).entries.flatMap(({ job }) => job ?? []);
      const found = jobs.find((job) =>
        args.identifier ? job.identifier === args.identifier : job.command === args.cmd,
      );
      return found ? describeJob(found) : false;
    },
  }),
  set_job: defineFunction({
    doc: 'Sets a job. Returns `new`, `updated` or `present`.',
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
    args: z.object({ user, special: cron.specialArg, cmd, ...labelArgs }),
    run: (args, context) =>
      change(context, args.user, (table) =>
        tables.setJob(table, { ...args, command: args.cmd, schedule: [args.special] }),
      ),
  }),
  set_env: defineFunction({
    doc: 'Sets a variable. Returns `new`, `updated` or `present`.',
    args: z.object({ user, name: cron.variableNameArg, value: cron.variableValueArg }),
    run: (args, context) => change(context, args.user, (table) => tables.setVariable(table, args)),
  }),
  rm_env: defineFunction({
    doc: 'Removes a variable. Returns `removed` or `absent`.',
    args: z.object({ user, name: cron.variableNameArg }),
    run: (args, context) => change(context, args.user, (table) => tables.removeVariable(table, args.name)),
  }),
};
