import { type JobOffer, type JobReturn, MAX_MESSAGE_BYTES } from '@saltern/bus';
import { messageOf, pack, str, type Value } from '@saltern/data';
import { type MinionParts, type Outcome, runCall } from '@saltern/runtime';

const ROOM_FOR_THE_ENVELOPE = 4096;

export const failedReturn = (message: string): JobReturn => ({ value: `ERROR: ${message}`, retcode: 1 });

function returnedValue({ value, fault }: Outcome, fun: string): Value {
  if (fault === 'arguments') return `Passed invalid arguments to ${fun}: ${str(value)}`;
  return fault === 'error' ? `ERROR: ${str(value)}` : value;
}

/** A return that the master would refuse must still tell it that the job has run. */
function sendable(result: JobReturn): JobReturn {
  let cause: string;
  try {
    const bytes = pack(result).length;
    if (bytes <= MAX_MESSAGE_BYTES - ROOM_FOR_THE_ENVELOPE) return result;
    cause = `it has ${bytes} bytes, and the limit is ${MAX_MESSAGE_BYTES / 2 ** 20} MiB`;
  } catch (error) {
    cause = messageOf(error);
  }
  return failedReturn(`The job ended with status ${result.retcode}, but its result cannot be sent: ${cause}`);
}

/** Runs a job's functions one after the other. Each sees the grains and pillar that the ones before it left. */
export async function execute(parts: MinionParts, { jid, calls, compound }: JobOffer): Promise<JobReturn> {
  const values = new Map<Value, Value>();
  let retcode = 0;
  for (const call of calls) {
    const outcome = await runCall(parts, call, jid);
    const value = returnedValue(outcome, call.fun);
    if (!compound) return sendable({ value, retcode: outcome.retcode, outputter: outcome.outputter });
    values.set(call.fun, value);
    retcode = Math.max(retcode, outcome.retcode);
  }
  return sendable({ value: values, retcode });
}
