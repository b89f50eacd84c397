import { fields, type JobReturn, jid, MAX_BEACON_EVENTS, type OwnJob, value } from '@saltern/bus';
import { nextJid, splitArguments } from '@saltern/jobs';
import { isMapping, isTruthy, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { optionalText } from '../fields.ts';
import type { GatewayParts } from '../parts.ts';
import { isQuestion } from '../questions.ts';
import type { SaltMinion } from '../salt-minion.ts';
import { type Commands, defineCommand } from './define.ts';

const returned = {
  jid: z.coerce.string(),
  return: value.optional(),
  retcode: value.optional(),
  success: value.optional(),
  out: value.optional(),
  schedule: optionalText,
  fun: value.optional(),
  fun_args: value.optional(),
  metadata: value.optional(),
};

/** A job of several functions has one of these for each. */
const eachOf = (given: Value | undefined): (Value | undefined)[] =>
  isMapping(given) ? [...given.values()] : Array.isArray(given) ? given : [given];

type Returned = z.output<z.ZodObject<typeof returned>>;

/** Ours has one status for a job, which is never 0 for one that failed. */
function resultOf(load: Returned): JobReturn {
  const failure = eachOf(load.retcode).findLast((status) => Number.isSafeInteger(status) && status !== 0);
  return {
    value: load.return ?? null,
    retcode: Number(failure ?? eachOf(load.success).includes(false)),
    outputter: typeof load.out === 'string' ? load.out : undefined,
  };
}

function scheduledJobOf({ schedule, fun = '', fun_args, metadata }: Returned): OwnJob {
  return {
    jid: nextJid('own'),
    call: { fun: str(fun), ...splitArguments(Array.isArray(fun_args) ? fun_args : []) },
    schedule,
    metadata: isMapping(metadata) ? metadata : undefined,
    isKept: true,
  };
}

const event = { tag: optionalText, data: value.optional() };

async function announce(minion: SaltMinion, tag: string, data: Value): Promise<void> {
  const beacon = `salt/beacon/${minion.id}/`;
  // The master says this itself, once the minion can be given jobs.
  if (tag === `salt/minion/${minion.id}/start` || tag === 'minion_start') return;
  if (tag.startsWith(beacon) && isMapping(data))
    await minion.ask('beacon', { events: [{ tag: tag.slice(beacon.length), data }] });
  else await minion.ask('event', { tag, data });
}

/** Returns and events. `onAnswer` takes the returns of the gateway's own questions. */
export const reportCommands = (
  { faultLog }: GatewayParts,
  onAnswer: (minion: SaltMinion, jid: string, answer: Value) => void,
): Commands => ({
  _return: defineCommand(returned, async (load, minion) => {
    const result = resultOf(load);
    if (isQuestion(load.jid)) onAnswer(minion, load.jid, result.value);
    else if (load.schedule) await minion.ask('ownReturn', { job: scheduledJobOf(load), result });
    // What `salt-call` returns has no id, and is no more recorded than that of ours.
    else if (jid.safeParse(load.jid).success) {
      await minion.ask('return', { jid: load.jid, result });
      minion.daemon?.forget(load.jid);
    }
    return null;
  }),

  /** Salt 3008 sends this at every start, mostly with none. */
  _register_resources: defineCommand({ resources: value.optional() }, async ({ resources = null }, { id }) => {
    if (!isTruthy(resources)) return true;
    faultLog.say(id, `${id} has 'resources', which the Salt gateway does not serve: they cannot be targeted`);
    return false;
  }),

  _minion_event: defineCommand(
    {
      ...event,
      events: z
        .array(fields(event))
        .max(10 * MAX_BEACON_EVENTS)
        .optional(),
    },
    async (load, minion) => {
      for (const { tag = '', data = null } of load.events ?? [load]) {
        await announce(minion, tag, data).catch((error) => {
          if (!(error instanceof UserError)) throw error;
          faultLog.dropped(minion.id, error);
        });
      }
      return null;
    },
  ),
});
