import { join } from 'node:path';
import { arg, defineFunction } from '@saltern/kit';
import { changePauses, disabledStates, EVERY_STATE, nameList, readPauses, switchStates } from '@saltern/session';
import { mapping, str } from '@saltern/values';
import * as z from 'zod';

const where = {
  jid: arg.text.describe('The job that is running states.'),
  state_id: arg.text.default(EVERY_STATE).describe('The ID of a state. Without it, whichever state comes next.'),
};

const pause = defineFunction({
  doc: 'Makes a state run wait before a state, until `state.resume`.',
  examples: ['salt db1 state.pause 20260115093000123456 migrate duration=600'],
  args: z.object({ ...where, duration: arg.number.optional().describe('Go on by itself after this many seconds.') }),
  run: ({ jid, state_id, duration }, context) =>
    changePauses(context, jid, (orders) => orders.set(state_id, mapping({ duration }))),
});

const resume = defineFunction({
  doc: 'Lifts one pause of a state run or, without an ID, all of them.',
  examples: ['salt db1 state.resume 20260115093000123456'],
  args: z.object(where),
  run: ({ jid, state_id }, context) =>
    changePauses(context, jid, (orders) => (state_id === EVERY_STATE ? orders.clear() : orders.delete(state_id))),
});

const softKill = defineFunction({
  doc: 'Ends a state run before a state. The state that is at work finishes, and the job returns what it has done.',
  examples: ['salt db1 state.soft_kill 20260115093000123456 migrate'],
  args: z.object(where),
  run: ({ jid, state_id }, context) =>
    changePauses(context, jid, (orders) => orders.set(state_id, mapping({ kill: true }))),
});

const getPauses = defineFunction({
  doc: 'Returns the pauses and soft kills that are waiting, by job.',
  args: z.object({ jid: where.jid.optional() }),
  run: ({ jid }, context) =>
    new Map([...readPauses(context)].filter(([each]) => jid === undefined || str(each) === jid)),
});

const args = z.object({
  states: nameList.describe('SLS names, globs of state functions, or `highstate`; as a list or separated by commas.'),
});

const disable = defineFunction({
  doc: 'Keeps SLS files, state functions or the highstate from running on this minion until `state.enable`.',
  examples: ['salt db1 state.disable highstate'],
  args,
  run: ({ states }, context) => switchStates(context, states, 'disabled'),
});

const enable = defineFunction({
  doc: 'Lets what `state.disable` switched off run again.',
  examples: ['salt db1 state.enable highstate'],
  args,
  run: ({ states }, context) => switchStates(context, states, 'enabled'),
});

const listDisabled = defineFunction({
  doc: 'Lists what `state.disable` has switched off.',
  examples: ["salt '*' state.list_disabled"],
  run: (_args, context) => disabledStates(context),
});

const clearCache = defineFunction({
  doc: 'Removes the compiled states that Salt left in the cache, and lists them. Saltern compiles every run afresh.',
  run(_args, { host: { storage }, settings: { cachedir } }) {
    const names = storage.has(cachedir)
      ? storage
          .list(cachedir)
          .filter((name) => name.endsWith('.cache.p'))
          .sort()
      : [];
    for (const name of names) storage.remove(join(cachedir, name));
    return names;
  },
});

export const functions = {
  clear_cache: clearCache,
  disable,
  enable,
  get_pauses: getPauses,
  list_disabled: listDisabled,
  pause,
  resume,
  soft_kill: softKill,
};
