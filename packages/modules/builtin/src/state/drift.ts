import { loadDrift } from '@saltern/changes';
import { type Context, defineFunction } from '@saltern/kit';
import { disabledStates, exclusively, isFrozen, nameList, STATUS, test } from '@saltern/session';
import { isTruthy } from '@saltern/values';
import * as z from 'zod';

const drift = defineFunction({
  doc:
    'How the minion differs from what was last applied to it, in the order of the run. It reads neither ' +
    'the tree nor a template, and changes nothing.\n\n' +
    "A state that owns a path has drifted if the path's kind, or the contents, owner or mode that the " +
    'state gives, are not as the run left them. An edit such as `file.replace` has drifted if it would be ' +
    'made again. Any other resource has drifted if its preview would change something.\n\n' +
    'These are not checked: states with `onlyif`, `unless`, `creates`, a slot, `onchanges`, `onfail` or ' +
    '`prereq`; commands, modules, Python states, archives, `file.copy` and `file.patch`; states that ' +
    'follow the outside world, such as `pkg.latest` and `git`; and a state that its own run left unmet. A ' +
    'state that cannot look, as when its server is down, is logged. ACLs, flags and SELinux labels of ' +
    'files are not compared, nor what lies under a `file.directory` with `recurse`. A new entry in a ' +
    'folder is drift only with `clean: True` and no `exclude_pat`.\n\n' +
    'The daemon takes one inotify watch for each folder above a managed file. If ' +
    '`fs.inotify.max_user_watches` runs out, it warns and relies on `drift_interval`. A file that keeps ' +
    'changing gets 30 checks at once, and then one every 10 seconds.',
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
    'Puts back what was last applied, for the drifted states whose `drift` is `repair`, and sets off ' +
    'their watchers. The daemon calls it by itself. It waits for a state run that is under way.\n\n' +
    'Watchers run with the arguments and scripts that they had in that run. One that renders a template ' +
    'fails, since templates are not kept. A daemon that has just started repairs only once it has signed ' +
    'in.\n\n' +
    'A file of more than 4 MiB cannot be put back, since only its digest is kept. The same holds for ' +
    'files past 64 MiB in all, and for a deleted file whose contents no state gives. A directory that has ' +
    "taken a file's place is not removed.",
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
