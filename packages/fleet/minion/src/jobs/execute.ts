import { type JobOffer, type JobReturn, jobReturn, MAX_MESSAGE_BYTES } from '@saltern/bus';
import { pack, unpack } from '@saltern/codecs';
import { type MinionParts, type Outcome, runCall } from '@saltern/runtime';
import { messageOf, str, type Value } from '@saltern/values';
import { blackoutRefusal } from '../restrictions.ts';
import { shortenedBy } from './shortening.ts';

const ROOM_FOR_THE_ENVELOPE = 4096;

export const failedReturn = (message: string): JobReturn => ({ value: `ERROR: ${message}`, retcode: 1 });

function returnedValue({ value, fault, jobReturn }: Outcome, fun: string): Value {
  if (jobReturn !== undefined) return jobReturn;
  if (fault === 'arguments') return `Passed invalid arguments to ${fun}: ${str(value)}`;
  return fault === 'error' ? `ERROR: ${str(value)}` : value;
}

export const returnOf = (outcome: Outcome, fun: string): JobReturn => ({
  value: returnedValue(outcome, fun),
  retcode: outcome.retcode,
  outputter: outcome.outputter,
  isPreview: outcome.isPreview,
});

/** A return that the master refuses must still tell it that the job has run. */
export const unsentReturn = ({ retcode }: JobReturn, cause: string): JobReturn =>
  failedReturn(`The job ended with status ${retcode}, but its result cannot be sent: ${cause}`);

/** The return, with a state report's texts shortened if need be, unless a master of this release would refuse it. */
export function sendable(result: JobReturn, otherBytes = 0, mayShorten = true): JobReturn {
  let cause: string;
  try {
    // As deep as it lies in its message, and read as the master will: it ends a session for what it cannot read.
    const packed = pack([[result]]);
    const excess = packed.length + otherBytes - (MAX_MESSAGE_BYTES - ROOM_FOR_THE_ENVELOPE);
    if (excess > 0 && mayShorten)
      return sendable({ ...result, value: shortenedBy(result.value as Value, excess) }, otherBytes, false);
    if (excess <= 0) {
      if (jobReturn.safeParse((unpack(packed) as Value[][])[0]?.[0]).success) return result;
      cause = 'its status or its outputter is not one';
    } else cause = `it has ${packed.length} bytes, and the limit is ${MAX_MESSAGE_BYTES / 2 ** 20} MiB`;
  } catch (error) {
    cause = messageOf(error);
  }
  return unsentReturn(result, cause);
}

/** Runs a job's functions one after the other. Each sees the grains and pillar that the ones before it left. */
export async function execute(parts: MinionParts, offer: JobOffer): Promise<JobReturn> {
  const { jid, calls, compound, peer, user, mustBeUndoable } = offer;
  const values = new Map<Value, Value>();
  let retcode = 0;
  let isPreview: boolean | undefined;
  for (const call of calls.map((one) => ({ ...one, peer, user, mustBeUndoable }))) {
    const outcome = (await blackoutRefusal(parts, call.fun)) ?? (await runCall(parts, call, jid));
    if (!compound) return sendable(returnOf(outcome, call.fun));
    values.set(call.fun, returnedValue(outcome, call.fun));
    retcode = Math.max(retcode, outcome.retcode);
    if (isPreview !== false) isPreview = outcome.isPreview ?? isPreview;
  }
  return sendable({ value: values, retcode, isPreview });
}
