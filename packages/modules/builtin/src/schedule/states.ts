import {
  type ApplyContext,
  defineState,
  type InspectContext,
  refused,
  type StateDefinition,
  type Step,
  settled,
} from '@saltern/kit';
import { equals, isTruthy, type Value } from '@saltern/values';
import * as z from 'zod';
import {
  buildItem,
  type Found,
  findJob,
  itemArguments,
  jobName,
  lackingOptions,
  offline,
  persist,
  pillarsOwn,
  setJob,
} from './items.ts';

interface Setting extends Step {
  readonly name: string;
  readonly item: Value;
  readonly persist: boolean;
}

const oneJob = z.object({ name: jobName, persist, offline });
const inspect = ({ name }: { name: string }, context: InspectContext): Promise<Found | undefined> =>
  findJob(context, name);
const apply = (step: Setting, context: ApplyContext): Promise<void> =>
  setJob(context, step.name, step.item, step.persist);

const switched = (verb: 'enable' | 'disable', past: string): StateDefinition =>
  defineState({
    doc: `Ensures that a scheduled job, if there is one of this name, is ${verb}d.`,
    examples: [`highstate: schedule.${verb}d`],
    undoable: 'no',
    args: oneJob,
    inspect,
    plan({ name, persist: isPersisted }, found) {
      if (!found) return settled(`Job ${name} not present in schedule`);
      const did = `${past} job ${name} from schedule`;
      if (isTruthy(found.item.get('enabled')) === (verb === 'enable')) return settled(did);
      if (found.isPillars) return refused(pillarsOwn(verb, name));
      const item = new Map(found.item).set('enabled', verb === 'enable');
      return {
        steps: [{ name, item, persist: isPersisted }],
        would: `Job: ${name} would be ${verb}d in schedule.`,
        did,
      };
    },
    apply,
  });

export const states: Record<string, StateDefinition> = {
  present: defineState({
    doc: `Ensures that a job is in the minion's schedule with these options and no others.

A config or a pillar declares a job with the same options, and \`args\` and \`kwargs\` for \`job_args\` and
\`job_kwargs\`. An interval is at least a second, and its first run waits that long. After the machine has
slept or its clock has jumped ahead, an interval job runs once, and a run by the calendar that is over
five minutes late is skipped.`,
    examples: [
      `highstate:
  schedule.present:
    - function: state.apply
    - minutes: 30
    - splay: 120`,
      `backup:
  schedule.present:
    - function: cmd.run
    - job_args: [/usr/local/bin/backup]
    - cron: '0 2 * * *'`,
    ],
    undoable: 'no',
    args: z.object({ name: jobName, ...itemArguments, persist, offline, ...lackingOptions }),
    inspect,
    plan(args, found) {
      const { name } = args;
      const item = buildItem(name, args);
      if (typeof item === 'string') return refused(item);
      const step = { name, item, persist: args.persist };
      if (!found) {
        const steps: Setting[] = [{ ...step, changes: { [name]: 'added' }, preview: {} }];
        return { steps, would: `Job: ${name} would be added to schedule.`, did: `Adding new job ${name} to schedule` };
      }
      if (equals(item, found.item)) return settled(`Job ${name} in correct state`);
      if (found.isPillars) return refused(pillarsOwn('modify', name));
      const steps: Setting[] = [{ ...step, changes: { [name]: { old: found.item, new: item } } }];
      return { steps, would: `Job: ${name} would be modified in schedule.`, did: `Modifying job ${name} in schedule` };
    },
    apply,
  }),

  absent: defineState({
    doc: "Ensures that a job is not in the minion's schedule.",
    examples: ['backup: schedule.absent'],
    undoable: 'no',
    args: oneJob,
    inspect,
    plan({ name, persist: isPersisted }, found) {
      if (!found) return settled(`Job ${name} not present in schedule`);
      if (found.isPillars) return refused(pillarsOwn('delete', name));
      return {
        steps: [{ name, item: null, persist: isPersisted, changes: { [name]: 'removed' }, preview: {} }],
        would: `Job: ${name} would be deleted from schedule.`,
        did: `Removed job ${name} from schedule`,
      };
    },
    apply,
  }),

  enabled: switched('enable', 'Enabled'),
  disabled: switched('disable', 'Disabled'),
};
