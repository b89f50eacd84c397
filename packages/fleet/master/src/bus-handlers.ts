import type { BusListener, Session } from '@saltern/bus';
import { unpack } from '@saltern/codecs';
import { type Mapping, str, UserError, type Value } from '@saltern/values';
import { noteSeen } from './activity.ts';
import { peerActor } from './audit/deed.ts';
import { treeService } from './file-service.ts';
import { greetDrift, takeDrift } from './fleet/drift.ts';
import { pickerOf } from './fleet/index/narrowing.ts';
import { PeerCalls } from './fleet/peer-calls.ts';
import { takePush } from './fleet/pushed-files.ts';
import { greetPackages, takePackages } from './inventory/reports.ts';
import type { Parts } from './parts.ts';
import { withoutKeys } from './private-keys.ts';
import { type Rate, RateLimit } from './rate-limit.ts';
import { docsOf } from './runners/about.ts';
import { RUNNERS } from './runners/index.ts';
import { saltCredentials } from './salt-credentials.ts';
import { takeOwnReturn } from './schedule/own-returns.ts';

export type BusParts = Parts<
  | 'audit'
  | 'config'
  | 'data'
  | 'events'
  | 'gate'
  | 'jobs'
  | 'keys'
  | 'log'
  | 'matcher'
  | 'mine'
  | 'presence'
  | 'records'
  | 'settings'
  | 'startRun'
  | 'store'
  | 'trees'
>;

/** Older Salt masters announce starts and jobs under these, and listeners may still believe them. */
const OLD_MASTER_TAGS = /^(minion_start|new_job|\d{20})$/;

/** Tags under `salt/` are the master's, but for those that name the minion that sends them. */
export function assertMayUse(tag: string, minion: string): void {
  if (/\p{Cc}/u.test(tag)) throw new UserError("An event's tag cannot hold control characters");
  const named = /^salt\/(?:beacon|state_result\/\d+|job\/\d+\/prog)\/([^/]+)\//.exec(tag)?.[1];
  if (OLD_MASTER_TAGS.test(tag) || (tag.startsWith('salt/') && named !== minion))
    throw new UserError(`Only the master may send events tagged '${tag}'`);
}

/** The keys of a pillar that a daemon acts on by itself. */
const FOR_THE_DAEMON = [
  'schedule',
  'beacons',
  'minion_blackout',
  'minion_blackout_whitelist',
  'cmd_blacklist_glob',
  'cmd_whitelist_glob',
  'test',
  '_errors',
];

/** Room for a long state run with `state_events`, beside beacons at their fastest. */
const EVENT_RATE: Rate = { atOnce: 10_000, perSecond: 500 };
/** Room for all the returns that a daemon keeps while its master is away. */
const OWN_RETURN_RATE: Rate = { atOnce: 2000, perSecond: 20 };
const DRIFT_RATE: Rate = { atOnce: 100, perSecond: 1 };
const PACKAGES_RATE: Rate = { atOnce: 20, perSecond: 0.1 };

/** A master that wakes from a freeze finds requests waiting before it has read which keys were deleted meanwhile. */
function whileUpToDate(gate: BusParts['gate'], handlers: BusListener['requests']): BusListener['requests'] {
  const guarded = Object.entries(handlers).map(([name, handle]) => [
    name,
    (request: never, session: Session) => {
      if (gate.dismissIfOutOfDate(session)) throw new UserError('The master cannot reach its store');
      return handle(request, session);
    },
  ]);
  return Object.fromEntries(guarded);
}

/** What the master does for each message of the bus. A minion's id always comes from its session. */
export function busListener(parts: BusParts): BusListener {
  const { events, keys, gate, presence, data, mine, jobs, trees } = parts;
  const done = (): Record<string, never> => ({});
  const eventLimit = new RateLimit('events', EVENT_RATE);
  const returnLimit = new RateLimit('returns of its own jobs', OWN_RETURN_RATE);
  const driftLimit = new RateLimit('reports of drift', DRIFT_RATE);
  const packagesLimit = new RateLimit('reports of packages', PACKAGES_RATE);
  const pickForTheDaemon = pickerOf(FOR_THE_DAEMON);
  const peers = new PeerCalls(parts);
  return {
    salt: saltCredentials(parts),
    onProved: (session) => void gate.admit(session),
    onEnded: (session) => gate.leave(session),
    requests: whileUpToDate(gate, {
      ...treeService(parts),
      grains: (request, session) => data.setGrains(session, request).then(done),

      async ready({ held, startGrains: grains, reportsDrift = false, reportsPackages = false }, session) {
        const { id } = session;
        if (!presence.markReady(session)) throw new UserError("Only a minion's daemon takes jobs");
        const tag = `salt/minion/${id}/start`;
        events.emit(tag, () => ({ id, tag, cmd: '_minion_event', data: `Minion ${id} started`, grains }));
        void noteSeen(parts, id);
        const [hasDrift, packageStamp] = await Promise.all([
          greetDrift(parts, session, reportsDrift),
          greetPackages(parts, id, reportsPackages),
          jobs.reconcile(id, new Set(held)),
        ]);
        const fromPillar = unpack(pickForTheDaemon(data.packedPillarOf(id))) as Mapping;
        return { isNew: keys.takeIsNew(id), fromPillar, hasDrift, packageStamp };
      },
      async claim({ jid, canUndo }, { id }) {
        const granted = await jobs.claim(id, jid, canUndo);
        if (granted) await trees.noteClaim(id, jid);
        return { granted };
      },
      rebooting: ({ jid }, { id }) => jobs.expectReboot(id, jid).then(done),
      return: ({ jid, result }, { id }) => jobs.takeReturn(id, jid, result).then(done),
      ownReturn({ job, result }, { id }) {
        returnLimit.spend(id, 1);
        return takeOwnReturn(parts, id, job, result).then(done);
      },
      started(request, { id }) {
        jobs.takeStarted(id, request);
        return {};
      },
      progress(progress, { id }) {
        jobs.takeProgress(id, progress);
        return {};
      },

      event({ tag, data: sent, jid }, { id }) {
        assertMayUse(tag, id);
        eventLimit.spend(id, 1);
        events.emit(tag, () => ({ id, tag, cmd: '_minion_event', data: withoutKeys(sent as Value), jid }));
        return {};
      },
      beacon({ events: seen }, { id }) {
        eventLimit.spend(id, seen.length);
        for (const { tag, data: sent } of seen) {
          // A file's name may hold control characters, and one event must not cost the others.
          const whole = `salt/beacon/${id}/${tag.replace(/\p{Cc}/gu, '?')}`;
          events.emit(whole, () => ({ ...Object.fromEntries([...sent].map(([key, value]) => [str(key), value])), id }));
        }
        return {};
      },
      drift({ states }, session) {
        driftLimit.spend(session.id, 1);
        return takeDrift(parts, session, states).then(done);
      },
      packages(report, session) {
        packagesLimit.spend(session.id, 1);
        return takePackages(parts, session, report).then(done);
      },
      changeMine: (change, { id }) => mine.change(id, change).then(done),
      readMine: (query, { id }) => mine.read(query, id),
      publish: (request, { id }) => peers.publish(id, request),
      runner: (request, { id }) => peers.runner(id, request),
      async revokeKey(_request, { id, publicKey }) {
        if (!parts.settings.allow_minion_key_revoke) {
          const attempt = { ...peerActor(id), kind: 'key', function: 'key.delete', minions: [id] } as const;
          parts.audit.noteBounded('minions', {
            ...attempt,
            outcome: 'refused',
            reason: 'allow_minion_key_revoke is off.',
          });
          return { isRevoked: false };
        }
        const deleted = await gate.changeKeys('delete', [{ minion: id, publicKey, status: 'accepted' }], peerActor(id));
        return { isRevoked: deleted.length > 0 };
      },
      runnerDocs: () => ({ docs: docsOf(RUNNERS) }),
      push: (piece, { id }) => takePush(parts.settings, id, piece).then(done),
    }),
  };
}
