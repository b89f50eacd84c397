import type { BusListener, ReplyOf } from '@saltern/bus';
import { type Mapping, UserError } from '@saltern/data';
import { fileService } from './file-service.ts';
import type { MasterParts } from './parts.ts';

/** Tags under `salt/` are the master's, but for those that name the minion that sends them. */
function assertMayUse(tag: string, minion: string): void {
  if (/\p{Cc}/u.test(tag)) throw new UserError("An event's tag cannot hold control characters");
  const named = /^salt\/(?:beacon|state_result\/\d+|job\/\d+\/prog)\/([^/]+)\//.exec(tag)?.[1];
  if (tag.startsWith('salt/') && named !== minion)
    throw new UserError(`Only the master may send events tagged '${tag}'`);
}

/** What the master does for each message of the bus. A minion's id always comes from its session. */
export function busListener({ settings, events, keys, gate, presence, data, mine, jobs }: MasterParts): BusListener {
  const done = (): Record<string, never> => ({});
  return {
    onProved: (session) => void gate.admit(session),
    onEnded: (session) => gate.leave(session),
    requests: {
      ...fileService(settings),
      grains: (request, session) => data.setGrains(session, request).then(done),
      pillar: (request, session) => data.pillar(session, request),
      tops: async (request, { id }) =>
        Object.fromEntries((await data.render(id, { kind: 'tops', ...request })) as Mapping) as ReplyOf<'tops'>,
      saltclass: async (request, { id }) => ({ value: await data.render(id, { kind: 'saltclass', ...request }) }),

      async ready({ held }, session) {
        const { id } = session;
        if (!presence.markReady(session)) throw new UserError("Only a minion's daemon takes jobs");
        const tag = `salt/minion/${id}/start`;
        events.emit(tag, () => ({ id, tag, cmd: '_minion_event', data: `Minion ${id} started` }));
        await jobs.reconcile(id, new Set(held));
        return { isNew: keys.takeIsNew(id) };
      },
      claim: async ({ jid }, { id }) => ({ granted: await jobs.claim(id, jid) }),
      return: ({ jid, result }, { id }) => jobs.takeReturn(id, jid, result).then(done),
      started({ jid, pid }, { id }) {
        const driver = jobs.driver(jid);
        if (driver?.rollout.target(id)) driver.pids.set(id, pid);
        return {};
      },
      progress(progress, { id }) {
        jobs.takeProgress(id, progress);
        return {};
      },

      event({ tag, data: sent }, { id }) {
        assertMayUse(tag, id);
        events.emit(tag, () => ({ id, tag, cmd: '_minion_event', data: sent }));
        return {};
      },
      changeMine: (change, { id }) => mine.change(id, change).then(done),
      readMine: async (query, { id }) => ({ entries: await mine.read(query, id) }),
    },
  };
}
