import { loadUndo } from '@saltern/changes';
import { arg, type Context, defineFunction } from '@saltern/kit';
import { exclusively, isFrozen, queue, RunInProgress, STATUS, test } from '@saltern/session';
import { isMapping, isTruthy } from '@saltern/values';
import * as z from 'zod';

/** The pillar comes last, and is not asked for if `test` is given: an undo must work while the master is away. */
async function onlyPreviews(context: Context): Promise<boolean> {
  return (
    isTruthy(context.opts.get('test') ?? context.settings.test) ||
    isFrozen(await context.grains(), await context.pillar())
  );
}

const undo = defineFunction({
  doc:
    'Takes back one run of states, last state first, and returns the result of each under its key. If ' +
    'anything that the run changed has changed again since, nothing is undone.\n\n' +
    'Files come back with their contents, owner, mode, ACL and extended attributes. One whose contents ' +
    'are put back gets the present time, and one that was removed gets its old time. Hard links in a ' +
    'removed folder come back as separate copies, and devices and pipes not at all. A file that an ' +
    'archive overwrote comes back without its ACL and extended attributes.\n\n' +
    "Firewalls, ACLs, grants and git's config get back only what the state changed, but `cron` gets the " +
    "user's whole crontab. A git checkout goes back to its old commit, without the changes that were " +
    'discarded. A new clone goes, unless it holds other files. pip and npm fetch old versions from where ' +
    'the state installs. A replaced container is made again with its old image, options and volumes, but ' +
    'not the files of its own layer. Of what was unmounted, only a disk or an NFS share is mounted again, ' +
    'and a tmpfs that holds files is kept. A database account gets its old password, except in RabbitMQ. ' +
    'A removed account of MySQL or RabbitMQ does not come back.\n\n' +
    'A run that was killed can be undone as far as it came, and an undo that was killed can be run again. ' +
    'Only files are then checked for later changes, and the `undo` command that was running may run ' +
    "twice. After a power cut, an undo may miss the run's last new files and its last changes of owner or " +
    'mode. A service that has died since the run does not count as changed.',
  examples: ["salt 'web*' state.undo test=True", "salt 'web*' state.undo 20261231080000123456"],
  args: z.object({
    jid: arg.text.optional().describe('The job. By default, the newest run that is neither undone nor an undo.'),
    test,
    force: arg.flag.default(false).describe('Also overwrite what has changed since, and remove what may hold data.'),
    queue,
    missing_ok: arg.flag.default(false).describe('A job that is not in the journal is no error.'),
  }),
  outputter: 'highstate',
  async run({ jid, test, force, queue, missing_ok }, context) {
    const { undo, UndoRefused } = await loadUndo();
    const isPreview = test ?? (await onlyPreviews(context));
    context.setPreview(isPreview);
    try {
      const request = { jid, isPreview, isForced: force, mayBeMissing: missing_ok };
      const results = await exclusively(context, queue ?? context.settings.state_queue, () => undo(context, request));
      const hasFailures = [...results.values()].some((one) => isMapping(one) && one.get('result') === false);
      if (hasFailures) context.setExitStatus(STATUS.stateFailure);
      return results;
    } catch (error) {
      if (!(error instanceof UndoRefused || error instanceof RunInProgress)) throw error;
      context.setExitStatus(STATUS.compileError);
      return [error.message];
    }
  },
});

const history = defineFunction({
  doc: 'The runs of states that changed something and are still in the undo journal, the newest first.',
  examples: ["salt 'web*' state.history"],
  run: async (_args, context) => (await loadUndo()).history(context),
});

const blame = defineFunction({
  doc: 'Those runs of `state.history` that changed a path, each with the SLS and the state that did.',
  examples: ['salt web1 state.blame /etc/nginx/nginx.conf'],
  args: z.object({ path: arg.text.describe('The file, folder or link.') }),
  run: async ({ path }, context) => (await loadUndo()).blame(context, path),
});

export const functions = { blame, history, undo };
