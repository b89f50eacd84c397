import { isOwnJid } from '@saltern/jobs';
import * as z from 'zod';
import { DRIFT_REQUESTS } from './drift-messages.ts';
import {
  call,
  fields,
  jid,
  mapping,
  name,
  nothing,
  path,
  returnerOptions,
  returners,
  target,
  value,
} from './fields.ts';
import { PACKAGE_REQUESTS } from './package-messages.ts';
import { PEER_REQUESTS } from './peer-messages.ts';
import { TREE_REQUESTS } from './tree-messages.ts';

export { bytes, call, fields, jid, mapping, returnerOptions, returners, target, value } from './fields.ts';
export { packedReply } from './packed-replies.ts';

export const MAX_BEACON_EVENTS = 100;

/** What a minion is told of a job. Of a list of minions, it learns only its own name. */
export const jobOffer = fields({
  jid,
  calls: z.array(call).min(1),
  /** Several functions in one job, whose results come back under their names. */
  compound: z.boolean(),
  user: z.string(),
  target,
  targetType: z.string(),
  returners,
  returnerOptions,
  /** The minion that asked for it. */
  peer: z.string().optional(),
  /** Only in a rollout, which waits this long for a minion that the job reboots. */
  rebootSeconds: z.int().optional(),
  /** A state fails rather than make a change that the undo journal cannot keep. */
  mustBeUndoable: z.boolean().optional(),
  /** After the run the minion must sign in anew within this time, or undo the run. */
  cutOffMs: z.int().optional(),
  /** Only from a daemon to its job's process: this is that undo, of this job. */
  undoesCutOff: jid.optional(),
});

export const jobReturn = fields({
  value,
  retcode: z.int(),
  outputter: name.optional(),
  /** The job's process ended without a result, so `value` only says that. */
  interrupted: z.boolean().optional(),
  /** It was not run, as the minion had started it before: the master's store has been put back in time. */
  isRepeat: z.boolean().optional(),
  /** Of a state run: whether it only previewed, which the minion's config, grains or pillar can decide. */
  isPreview: z.boolean().optional(),
  /** The run cut the minion off, which has taken all of it back. */
  isUndone: z.boolean().optional(),
});

/** A job that a minion has started by itself. */
export const ownJob = fields({
  jid: jid.refine(isOwnJid),
  call,
  /** Its name in the schedule; absent for `startup_states` and `salt-call`. */
  schedule: name.optional(),
  metadata: mapping.optional(),
  /** Off, its return is only announced. */
  isKept: z.boolean(),
});

/**
 * Everything that a signed-in minion can ask, with the answer that it gets. No message names its sender:
 * handlers have that from the session.
 */
export const REQUESTS = {
  /** Answered once the master has these grains and has compiled the pillar for them. */
  grains: [
    fields({ grains: mapping, recompile: z.boolean(), saltenv: name.optional(), pillarenv: name.optional() }),
    nothing,
  ],
  /** The daemon can take jobs, and holds these: running, or finished with a return on its way. */
  ready: [
    fields({
      held: z.array(jid),
      startGrains: mapping.optional(),
      reportsDrift: z.boolean().optional(),
      reportsPackages: z.boolean().optional(),
    }),
    /**
     * `isNew`: its key was accepted since it last signed in, so the master has nothing of it in the mine.
     * `fromPillar`: the part of its pillar that the daemon itself acts on.
     * `hasDrift`: whether the store has a report of its drift. A master that takes none leaves it out.
     * `packageStamp`: that of its stored report of packages, or empty. The same holds.
     */
    fields({
      isNew: z.boolean(),
      fromPillar: mapping.optional(),
      hasDrift: z.boolean().optional(),
      packageStamp: name.optional(),
    }),
  ],
  /**
   * Asks leave to start an offered job. A yes is in the master's store before it is given. Only a minion
   * that `canUndo` gets one for a job that `mustBeUndoable`.
   */
  claim: [fields({ jid, canUndo: z.boolean().optional() }), fields({ granted: z.boolean() })],
  started: [fields({ jid, pid: z.int() }), nothing],
  /** The job is about to reboot the minion. Answered once that is in the master's store. */
  rebooting: [fields({ jid }), nothing],
  /** Answered once the return is in the master's store. */
  return: [fields({ jid, result: jobReturn }), nothing],
  /** The same for a job of the minion's own, which the master first hears of in this way. */
  ownReturn: [fields({ job: ownJob, result: jobReturn }), nothing],
  progress: [fields({ jid, state: z.string().max(200), done: z.int(), total: z.int() }), nothing],
  /** `jid` is the job that sends it. */
  event: [fields({ tag: name, data: value, jid: jid.optional() }), nothing],
  /** Each `tag` is what follows `salt/beacon/ID/`. */
  beacon: [fields({ events: z.array(fields({ tag: path, data: mapping })).max(MAX_BEACON_EVENTS) }), nothing],
  ...TREE_REQUESTS,
  ...PEER_REQUESTS,
  ...DRIFT_REQUESTS,
  ...PACKAGE_REQUESTS,
  changeMine: [
    fields({
      remove: z.union([z.literal('all'), z.array(name)]),
      // PostgreSQL indexes no longer names.
      store: z.array(fields({ name: name.max(512), value, allow: fields({ target, type: name }).optional() })),
    }),
    nothing,
  ],
  readMine: [fields({ target, type: name, names: z.array(name).max(1000) }), fields({ entries: mapping })],
} as const;

export type RequestName = keyof typeof REQUESTS;
export type RequestOf<Name extends RequestName> = z.output<(typeof REQUESTS)[Name][0]>;
export type ReplyOf<Name extends RequestName> = z.output<(typeof REQUESTS)[Name][1]>;
export type JobOffer = z.output<typeof jobOffer>;
export type JobReturn = z.output<typeof jobReturn>;
export type OwnJob = z.output<typeof ownJob>;
export type FileFacts = NonNullable<ReplyOf<'find'>['facts']>;

/** The largest message that either side takes. */
export const MAX_MESSAGE_BYTES = 32 * 2 ** 20;
