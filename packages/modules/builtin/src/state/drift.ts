import { loadDrift } from '@saltern/changes';
import { type Context, defineFunction } from '@saltern/kit';
import { disabledStates, exclusively, isFrozen, nameList, STATUS, test } from '@saltern/session';
import { isTruthy } from '@saltern/values';
import * as z from 'zod';

const drift = defineFunction({
  doc:
    'How the minion differs from what was last applied to it, in the order of the run. It reads neither the tree nor ' +
    'a template, and changes nothing.',
  examples: ["salt 'web*' state.drift"],
  async run(_args, context) {
    const { found, doubts } = await (await loadDrift()).survey(context);
    for (const [{ id }, why] of doubts) context.log.warn(`The state '${id}' cannot be checked for drift: ${why}`);
    return found.map(({ shown }) => shown);
  },
});

/** The daemon keeps the pillar's word on this, so that a repair need not wait for the master. */
const onlyPreviews = async (context: Context): Promise<boolean> =>
  isTruthy(context.opts.get('test') ?? context.settings.test) ||
  isFrozen(await context.grains(), context.master?.restrictions?.() ?? (await context.pillar()));

const repair = defineFunction({
  doc:
    'Puts back what was last applied, for the drifted states whose `drift` is `repair`, and sets off their watchers. ' +
    'The daemon calls it by itself. It waits for a state run that is under way.',
  examples: ["salt 'web*' state.repair test=True"],
  args: z.object({ ids: nameList.optional().describe('Only the states of these IDs.'), test }),
  outputter: 'highstate',
  async run({ ids, test }, context) {
    const { repair } = await loadDrift();
    return exclusively(context, true, async () => {
      const isPreview = test ?? (await onlyPreviews(context));
      context.setPreview(isPreview);
      const { results, hasFailures } = await repair(context, {
        ids,
        isPreview,
        disabled: await disabledStates(context),
      });
      if (hasFailures) context.setExitStatus(STATUS.stateFailure);
      return results;
    });
  },
});

export const functions = { drift, repair };
