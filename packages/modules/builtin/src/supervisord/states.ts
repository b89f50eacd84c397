import {
  type Applied,
  arg,
  type Context,
  complaintOf,
  defineState,
  linesOf,
  type Plan,
  type ReadContext,
  type Reversal,
  type Step,
  settled,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { control, groupOf, type Place, placeArgs, processArg, readProcesses } from './control.ts';

type Subject = Place & { readonly name: string };
type Wish = Subject & Readonly<{ restart: boolean; update: boolean }>;
type Seen = Readonly<{ members: readonly { name: string; state: string }[]; unmet?: string }>;

const isUp = ({ state }: { state: string }): boolean => state === 'RUNNING' || state === 'STARTING';
const kindOf = (name: string): string => (name.endsWith(':') ? 'group' : 'service');

/** A program that is alone in a group of its own name is listed without the group. */
async function membersOf(subject: Subject, context: ReadContext): Promise<Seen['members']> {
  const isMeant = (name: string) => name === subject.name || `${groupOf(name)}:` === subject.name;
  return [...(await readProcesses(context, subject))].flatMap(([name, { state }]) =>
    isMeant(name) ? { name, state } : [],
  );
}

/** An earlier state may install or start the daemon. */
const inspect = (subject: Subject, context: ReadContext): Promise<Seen> =>
  membersOf(subject, context).then(
    (members) => ({ members }),
    (error: unknown) => {
      if (error instanceof UserError) return { members: [], unmet: error.message };
      throw error;
    },
  );

/** The exit status alone does not tell: before version 4 it is always 0. */
async function order(context: Context, place: Place, ...words: string[]): Promise<string> {
  const result = await control(context, place, ...words);
  const errors = linesOf(result.stdout).filter((line) => line.includes('ERROR'));
  const isHarmless = (line: string) => /already started|not running|already active/.test(line);
  if (errors.length > 0 ? errors.every(isHarmless) : result.status === 0) return result.stdout;
  throw new UserError(result.stdout.trim() || complaintOf(result));
}

async function bringUp({ wish, members }: Step & Seen & { wish: Wish }, context: Context): Promise<Applied> {
  const { name } = wish;
  const label = members.length > 0 ? ` ${kindOf(name)}: ${name}` : `: ${name}`;
  const done: string[] = [];
  let isUpdated = false;
  if (wish.update) {
    const said = linesOf(await order(context, wish, 'update'));
    isUpdated = said.includes(`${groupOf(name)}: updated process group`);
    if (isUpdated || (said.length > 0 && members.length > 0)) done.push('Updating supervisor');
  } else if (members.length === 0) {
    await order(context, wish, 'reread');
    await order(context, wish, 'add', groupOf(name));
    done.push(`Adding service: ${name}`);
  }
  const now = isUpdated ? await membersOf(wish, context) : members;
  const areUp = now.length > 0 && now.every(isUp);
  const restarts = wish.restart && !isUpdated && now.some(isUp);
  let comment = `Not starting ${isUpdated ? 'updated' : 'already running'}${label}`;
  if (restarts || !areUp) {
    await order(context, wish, restarts ? 'restart' : 'start', name);
    comment = `${restarts ? 'Restarting' : 'Starting'}${label}`;
    done.push(comment);
    // One that keeps dying counts as "already started".
    const dying = (await membersOf(wish, context)).find(({ state }) => state === 'BACKOFF' || state === 'FATAL');
    if (dying) return { failed: true, comment: `${dying.name} does not stay up: it is in the state ${dying.state}` };
  }
  return { comment, changes: done.length > 0 ? { [name]: done.join(' ') } : {} };
}

function previewOf({ name, restart }: Wish, members: Seen['members']): string {
  const down = members.filter((one) => !isUp(one)).map((one) => one.name);
  const isGroup = kindOf(name) === 'group';
  if (members.length === 0) return `${isGroup ? `Group '${name}'` : `Service ${name}`} will be added and started`;
  const subject = isGroup ? `All services in group '${name}'` : `Service ${name}`;
  if (down.length === members.length) return `${subject} will be started`;
  if (restart) return `${subject} will be restarted`;
  if (down.length > 0) return `The following services will be started: ${down.join(' ')}`;
  return `${subject} ${isGroup ? 'are' : 'is'} already running`;
}

/** `null` for a program that is not added, and else the names of its members that run. */
const reversal: Reversal<Subject & Partial<Wish>, unknown, string[] | null> = {
  async read(subject, context) {
    const members = await membersOf(subject, context);
    return members.length > 0 ? members.filter(isUp).map(({ name }) => name) : null;
  },
  // One that has died since is no reason to refuse.
  hasMoved: () => false,
  async restore(wish, { before }, context) {
    const members = await membersOf(wish, context);
    for (const { name } of members) if (!before?.includes(name)) await order(context, wish, 'stop', name);
    if (before === null && members.length > 0) await order(context, wish, 'remove', groupOf(wish.name));
    return async () => {
      // Without the program, `update` would add it again if its file was there before the run.
      if (wish.update && before) await order(context, wish, 'update');
      for (const name of before ?? []) await order(context, wish, wish.restart ? 'restart' : 'start', name);
    };
  },
};

const running = (restartsByDefault: boolean) =>
  defineState({
    doc:
      "Ensures that a program or group of Supervisor's runs. It is added if need be, and `watch` restarts it.\n\n" +
      'A program that keeps dying fails the state, and so does a daemon that cannot be reached.',
    examples: ['worker:\n  supervisord.running:\n    - update: True'],
    reversal,
    args: z.object({
      name: processArg,
      restart: arg.flag
        .default(restartsByDefault)
        .describe('Restart it on every run. With False, not even on `watch`.'),
      update: arg.flag
        .default(false)
        .describe(
          'First run `supervisorctl update`, which applies the changed config of all programs. A preview cannot ' +
            'see that.',
        ),
      ...placeArgs,
    }),
    inspect,
    plan(wish, { members, unmet }): Plan<Step & Seen & { wish: Wish }> {
      const isQuiet = members.length > 0 && members.every(isUp) && !wish.restart;
      const steps = isQuiet && !wish.update ? [] : [{ wish, members, isQuiet, isOpaque: true }];
      const did = `Not starting already running ${kindOf(wish.name)}: ${wish.name}`;
      return { steps, would: previewOf(wish, members), did, unmet };
    },
    apply: bringUp,
  });

export const states = {
  running: { ...running(false), onWatch: running(true) },
  dead: defineState({
    doc: "Ensures that a program or group of Supervisor's does not run.",
    examples: ['worker: supervisord.dead'],
    reversal,
    args: z.object({ name: processArg, ...placeArgs }),
    inspect,
    plan(subject, { members, unmet }): Plan<Step & { subject: Subject }> {
      const { name } = subject;
      if (!unmet && members.length === 0) return settled(`Service ${name} doesn't exist`);
      if (!unmet && !members.some((one) => isUp(one) || one.state === 'BACKOFF'))
        return settled(`Service ${name} is not running`);
      const did = `Stopping service: ${name}`;
      const steps = [{ subject, changes: { [name]: did }, preview: {} }];
      return { steps, would: `Service ${name} is set to be stopped`, did, unmet };
    },
    apply: async ({ subject }, context) => void (await order(context, subject, 'stop', subject.name)),
  }),
};
