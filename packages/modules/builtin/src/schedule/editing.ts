import { defineFunction, type FunctionDefinition } from '@saltern/kit';
import { isJobName } from '@saltern/schedule';
import { equals, type Mapping, str, type Value } from '@saltern/values';
import * as z from 'zod';
import {
  buildItem,
  done,
  failed,
  findJob,
  itemArguments,
  jobName,
  lackingOptions,
  noSuchJob,
  offline,
  persist,
  pillarsOwn,
  sectionOf,
  setJob,
  test,
} from './items.ts';

const oneJob = z.object({ name: jobName, persist, test, offline });
const wholeJob = z.object({ name: jobName, ...itemArguments, persist, test, offline, ...lackingOptions });
const allJobs = z.object({ persist, test, offline });

const switchJob = (verb: 'enable' | 'disable', past: string): FunctionDefinition =>
  defineFunction({
    doc: `${past} jobs ${verb === 'enable' ? 'run at their times' : 'stay in the schedule but do not run'}. This ${verb}s one.`,
    examples: [`salt web1 schedule.${verb}_job highstate`],
    args: oneJob,
    async run({ name, ...args }, context) {
      const found = await findJob(context, name);
      if (!found) return noSuchJob(name);
      if (found.isPillars) return failed(pillarsOwn(verb, name));
      if (args.test) return done(`Job: ${name} would be ${verb}d in schedule.`);
      await setJob(context, name, found.item.set('enabled', verb === 'enable'), args.persist);
      return done(`${past} Job ${name} in schedule.`, { [name]: `${verb}d` });
    },
  });

const switchAll = (verb: 'enable' | 'disable', past: string): FunctionDefinition =>
  defineFunction({
    doc: `Switches the whole schedule ${verb === 'enable' ? 'on' : 'off'}, the pillar's jobs included.`,
    examples: [`salt web1 schedule.${verb}`],
    args: allJobs,
    async run(args, context) {
      if (args.test) return done(`Schedule would be ${verb}d.`);
      await setJob(context, 'enabled', verb === 'enable', args.persist);
      return done(`${past} schedule on minion.`, { schedule: `${verb}d` });
    },
  });

export const functions: Record<string, FunctionDefinition> = {
  add: defineFunction({
    doc: "Adds a job to the minion's schedule.",
    examples: ['salt web1 schedule.add highstate function=state.apply minutes=30 splay=120'],
    args: wholeJob,
    async run(args, context) {
      const { name } = args;
      if (await findJob(context, name)) return failed(`Job ${name} already exists in schedule.`);
      const item = buildItem(name, args);
      if (typeof item === 'string') return failed(item);
      if (args.test) return done(`Job: ${name} would be added to schedule.`);
      await setJob(context, name, item, args.persist);
      return done(`Added job: ${name} to schedule.`, { [name]: 'added' });
    },
  }),

  modify: defineFunction({
    doc: "Replaces a job's options by the given ones. Only its function is kept where none is named.",
    examples: ['salt web1 schedule.modify highstate hours=1'],
    args: wholeJob,
    async run(args, context) {
      const { name } = args;
      const found = await findJob(context, name);
      if (!found) return failed(`Job ${name} does not exist in schedule.`);
      if (found.isPillars) return failed(pillarsOwn('modify', name));
      const old = found.item;
      const item = buildItem(name, { function: old.get('function'), ...args });
      if (typeof item === 'string') return failed(item);
      if (equals(item, old)) return done(`Job ${name} in correct state`);
      const changes = { [name]: { old, new: item } };
      if (args.test) return done(`Job: ${name} would be modified in schedule.`, changes);
      await setJob(context, name, item, args.persist);
      return done(`Modified job: ${name} in schedule.`, changes);
    },
  }),

  build_schedule_item: defineFunction({
    doc: 'The entry that `schedule.add` would make of these options.',
    args: z.object({ name: jobName, ...itemArguments, ...lackingOptions }),
    run(args) {
      const item = buildItem(args.name, args);
      return typeof item === 'string' ? { comment: item, result: false } : item;
    },
  }),

  delete: defineFunction({
    doc: 'Removes a job from the schedule. One that a config file of your own declares is back after a restart.',
    examples: ['salt web1 schedule.delete highstate'],
    args: oneJob,
    async run({ name, ...args }, context) {
      const found = await findJob(context, name);
      if (!found) return noSuchJob(name);
      if (found.isPillars) return failed(pillarsOwn('delete', name));
      if (args.test) return done(`Job: ${name} would be deleted from schedule.`);
      await setJob(context, name, null, args.persist);
      return done(`Deleted Job ${name} from schedule.`, { [name]: 'removed' });
    },
  }),

  purge: defineFunction({
    doc: "Removes all jobs but the pillar's.",
    examples: ['salt web1 schedule.purge'],
    args: allJobs,
    async run(args, context) {
      const section = sectionOf(context);
      const names = [...section.current().keys()].filter(isJobName);
      if (args.test) return done(names.map((name) => `Job: ${str(name)} would be deleted from schedule.`));
      const all = (value: Value): Mapping => new Map(names.map((name) => [name, value]));
      await section.change(args.persist, () => all(null));
      return done(
        names.map((name) => `Deleted job: ${str(name)} from schedule.`),
        all('removed'),
      );
    },
  }),

  enable_job: switchJob('enable', 'Enabled'),
  disable_job: switchJob('disable', 'Disabled'),
  enable: switchAll('enable', 'Enabled'),
  disable: switchAll('disable', 'Disabled'),

  save: defineFunction({
    doc: "Writes all jobs but the pillar's to `minion.d/_schedule.conf`.",
    examples: ['salt web1 schedule.save'],
    args: z.object({ test }),
    async run(args, context) {
      if (!args.test) await sectionOf(context).saveAll();
      return { comment: args.test ? 'Schedule would be saved.' : 'Schedule (non-pillar items) saved.', result: true };
    },
  }),

  reload: defineFunction({
    doc: 'Compiles the pillar again for its jobs, and takes the saved jobs as their file now has them.',
    examples: ['salt web1 schedule.reload'],
    args: z.object({}),
    async run(_args, context) {
      const section = sectionOf(context);
      await context.refresh('pillar');
      await section.reload();
      return { comment: ['Reloaded schedule from pillar on minion.'], result: true };
    },
  }),
};
