import { ConnectionError, type JobReturn } from '@saltern/bus';
import { pack, unpack } from '@saltern/codecs';
import type { MinionParts } from '@saltern/runtime';
import { type Mapping, messageOf, UserError } from '@saltern/values';
import type { MasterLink } from '../remote/link.ts';
import { failedReturn } from './execute.ts';
import type { Journal } from './journal.ts';

// States read the pillar to reach what they manage, so the undo of a minion that is cut off needs one of its own.

/** Before the run, sealed to the minion's key. Gives the job's return if that fails. */
export async function keepPillar(
  { upstream, secrets }: MinionParts,
  journal: Journal,
  jid: string,
): Promise<JobReturn | undefined> {
  try {
    const pillar = await upstream.pillar({}, 'once');
    journal.recordPillar(jid, await secrets.seal(pack(pillar).toString('base64')));
    return undefined;
  } catch (error) {
    return failedReturn(`The job was not run, as the minion cannot keep the pillar for an undo: ${messageOf(error)}`);
  }
}

export function withKeptPillar<Parts extends MinionParts>(parts: Parts, journal: Journal, jid: string): Parts {
  async function pillar(): Promise<Mapping> {
    const sealed = journal.pillarOf(jid);
    if (sealed === undefined) throw new UserError('The minion is cut off from its master, and has no pillar');
    return unpack(Buffer.from(await parts.secrets.open(sealed, () => {}), 'base64')) as Mapping;
  }
  return { ...parts, upstream: { ...parts.upstream, pillar } };
}

/** Fails at once, where a real one would wait for a master that cannot answer. */
export const NO_LINK: MasterLink = {
  request: () => Promise.reject(new ConnectionError('closed', 'The minion is cut off from its master')),
};
