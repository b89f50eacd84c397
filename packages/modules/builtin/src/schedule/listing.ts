import { toYaml } from '@saltern/codecs';
import { arg, defineFunction, type FunctionDefinition, type ReadContext } from '@saltern/kit';
import { ISO_FORMAT, isJobName, isSwitchedOn, type JobStatus, readSchedule, Timetable } from '@saltern/schedule';
import { formatTime } from '@saltern/text';
import { isTruthy, type Mapping, str, type Value } from '@saltern/values';
import * as z from 'zod';
import { findJob, jobName, offline, sectionOf, shown } from './items.ts';

const timeFormat = arg.text.default(ISO_FORMAT).describe('How times are written.');
const written = (timeMs: number | undefined, format: string): string | null =>
  timeMs === undefined ? null : formatTime(new Date(timeMs), format);

/** The daemon's word where it has seen the job as it now is; else what it will plan when it does. */
async function statusOf(context: ReadContext, name: string): Promise<JobStatus> {
  const section = sectionOf(context);
  const job = readSchedule(section.over(await context.pillar())).entries.find((entry) => entry.name === name);
  if (!job) return {};
  const noted: JobStatus = Object.fromEntries((section.readNote('status').get(name) as Mapping | undefined) ?? []);
  const timetable = new Timetable(() => 0);
  timetable.setJobs([job], Date.now());
  const nextMs = noted.timing === job.timing ? noted.nextMs : timetable.nextMs(name);
  return { ...noted, nextMs: job.enabled ? nextMs : undefined };
}

export const functions: Record<string, FunctionDefinition> = {
  list: defineFunction({
    doc: 'The scheduled jobs, as YAML text unless told otherwise.',
    examples: ['salt web1 schedule.list'],
    args: z.object({
      show_all: arg.flag.default(false).describe('Also those whose names begin with two underscores.'),
      show_disabled: arg.flag.default(true).describe('Also those that are disabled.'),
      where: z
        .enum(['pillar', 'opts'], 'must be pillar or opts')
        .optional()
        .describe("Only the pillar's, or the others."),
      return_yaml: arg.flag.default(true).describe('Off, the jobs as a mapping.'),
      offline,
    }),
    async run({ show_all, show_disabled, where, return_yaml }, context) {
      const section = sectionOf(context);
      const fromPillar = where === 'opts' ? [] : section.partOf(await context.pillar());
      const saved = section.saved();
      const listed: Mapping = new Map();
      for (const [name, declared] of new Map<Value, Value>([
        ...fromPillar,
        ...(where === 'pillar' ? [] : section.current()),
      ])) {
        if (str(name).startsWith('__') && !(show_all && isJobName(name))) continue;
        const item = isJobName(name) ? shown(str(name), declared) : undefined;
        if (item && return_yaml) item.set('saved', saved.has(name));
        if (show_disabled || isTruthy(item?.get('enabled') ?? true)) listed.set(name, item ?? declared);
      }
      if (listed.size === 0) return return_yaml ? 'schedule: {}\n' : { schedule: {} };
      return return_yaml ? toYaml({ schedule: listed }) : listed;
    },
  }),

  is_enabled: defineFunction({
    doc: "A job's entry, which is empty if there is none; without a name, whether the schedule is switched on.",
    examples: ['salt web1 schedule.is_enabled highstate'],
    args: z.object({ name: jobName.optional().describe("The job's name.") }),
    run: async ({ name }, context) =>
      name === undefined
        ? isSwitchedOn(sectionOf(context).over(await context.pillar()))
        : ((await findJob(context, name))?.item ?? {}),
  }),

  job_status: defineFunction({
    doc: "A job's entry with its `_next_fire_time`, its `_last_run` and, if its last turn was skipped, the `_skip_reason`.",
    examples: ['salt web1 schedule.job_status highstate'],
    args: z.object({ name: jobName, time_fmt: timeFormat }),
    async run({ name, time_fmt }, context) {
      const item = (await findJob(context, name))?.item;
      if (!item) return {};
      const { nextMs, lastRunMs, skipped } = await statusOf(context, name);
      if (lastRunMs !== undefined) item.set('_last_run', written(lastRunMs, time_fmt));
      if (skipped !== undefined) item.set('_skipped', true).set('_skip_reason', skipped);
      return item.set('_next_fire_time', written(nextMs, time_fmt));
    },
  }),

  show_next_fire_time: defineFunction({
    doc: "When a job's next turn comes, in the minion's time zone.",
    examples: ['salt web1 schedule.show_next_fire_time highstate'],
    args: z.object({ name: jobName }),
    run: async ({ name }, context) => ({
      result: true,
      next_fire_time: written((await statusOf(context, name)).nextMs, ISO_FORMAT),
    }),
  }),
};
