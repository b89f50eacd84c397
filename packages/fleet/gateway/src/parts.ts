import type { KeyObject } from 'node:crypto';
import { type BusListener, REQUESTS, type ReplyOf, type RequestName, type RequestOf, type Session } from '@saltern/bus';
import type { Logger, MasterConfig } from '@saltern/config';
import type { PeerFaultLog } from './peer-fault-log.ts';
import type { MasterPair } from './wire/rsa.ts';

export interface GatewayOptions {
  readonly config: MasterConfig;
  readonly log: Logger;
  readonly key: KeyObject;
  /** With `master_sign_pubkey`, the key that vouches for `key`. */
  readonly signingKey?: KeyObject;
  /** The master as its own bus sees it. The gateway has no other way to keys, files, pillar or jobs. */
  readonly listener: BusListener;
  /** The jobs that the master has down as started on this minion, and not returned. */
  claimedBy(minion: string): Promise<string[]>;
  /** The state run whose commits it is to be served, when trees come from git. */
  runningJobOf(minion: string): Promise<string | undefined>;
}

export interface GatewayParts extends GatewayOptions {
  readonly pair: MasterPair;
  readonly faultLog: PeerFaultLog;
}

/** Makes one of the bus's requests on a Salt minion's behalf. */
export type Ask = <Name extends RequestName>(name: Name, body: RequestOf<Name>) => Promise<ReplyOf<Name>>;

/** Our minions name the job that asks for these; Salt's do not. */
const OF_A_JOB: readonly RequestName[] = ['pillar', 'tops', 'environments', 'list', 'find', 'read'];

/** What is asked passes the bus's own schemas, and so its limits. */
export const askingAs =
  ({ listener, runningJobOf }: GatewayOptions, session: Session): Ask =>
  async (name, body) => {
    const whole = OF_A_JOB.includes(name) ? { ...body, jid: await runningJobOf(session.id) } : body;
    return listener.requests[name](REQUESTS[name][0].parse(whole) as never, session);
  };
