import { randomUUID } from 'node:crypto';
import type { Value } from '@saltern/values';
import { answerOf } from '../jobs/answers.ts';
import { type Jobs, LOST_BY_THE_MINION } from '../jobs/jobs.ts';
import type { Question } from '../jobs/questions.ts';
import { withTimeout } from '../jobs/timeout.ts';
import type { Cluster } from './cluster.ts';
import type { Joined, JoinOptions } from './joined.ts';

/** A cluster of one master, which has every minion and drives every job. */
export function alone({ store, name, isDaemon }: JoinOptions): Joined {
  const self = randomUUID();
  let jobs: Jobs;

  async function askDriver(jid: string, question: Question): Promise<Value | undefined> {
    const driver = jobs.liveDriver(jid);
    return driver ? answerOf(driver, question) : void (await jobs.driver(jid)?.stored());
  }

  const cluster: Cluster = {
    self,
    isAlive: (other) => other === self,
    masters: () => [name],
    once: (what, slot) => store.cluster.once(what, slot),
    catchUp: async () => true,
    tellOfChange() {},
    readAgain() {},
    shouldWriteAgain: async () => false,
    isOutOfDate: () => false,
    async notify() {},
    async listen() {},
    sessions: {
      async register() {},
      take: () => true,
      leave() {},
      isOutdated: () => false,
      elsewhere: new Map(),
      answersElsewhere: async () => false,
      isComing: () => false,
      isUnsure: () => false,
      offer() {},
      reportMissing: (minion, jid) => void jobs.takeReturn(minion, jid, LOST_BY_THE_MINION),
      doubt() {},
    },
    owners: {
      lease: () => undefined,
      ask(jid, question, timeoutMs) {
        const answer = askDriver(jid, question);
        return timeoutMs === undefined
          ? answer
          : withTimeout(answer, timeoutMs, 'The master cannot write to its store');
      },
      tell() {},
      follow: async () => undefined,
    },
    snapshots: {
      share() {},
      async onShared() {},
      agreeOnDigest: async (_key, { digest, hasStamp }) => (hasStamp ? digest : undefined),
    },
  };
  return {
    cluster,
    async start(parts) {
      ({ jobs } = parts);
      if (isDaemon) for (const row of await parts.records.unfinished()) await jobs.takeUp(row);
    },
    async leave() {},
  };
}
