import { randomBytes } from 'node:crypto';
import { ConnectionError } from '@saltern/bus';
import { type MinionConfig, settingsHandedDown } from '@saltern/config';
import type { MasterServices } from '@saltern/engine';
import {
  joinTops,
  matchStateTop,
  rendersOwnTop,
  TOP_FILE_SETTINGS,
  topSettingsFrom,
  type Upstream,
} from '@saltern/runtime';
import { type Mapping, str } from '@saltern/values';
import { Journal } from '../jobs/journal.ts';
import { notedRestrictions, noteRestrictions } from '../restrictions.ts';
import { notePillar } from '../schedule/from-pillar.ts';
import { Failover } from './failover.ts';
import { RemoteFiles } from './files.ts';
import type { MasterLink } from './link.ts';

export interface RemoteOptions {
  readonly config: MinionConfig;
  readonly link: MasterLink;
  /** Resolves once the master has the current grains. */
  syncGrains(): Promise<void>;
  /** The job that this process runs for the daemon. Without one, every call compiles its pillar, as `salt-call` does. */
  readonly jid?: string;
  readonly isDaemon?: boolean;
  readonly announceReboot?: MasterServices['announceReboot'];
}

const PROGRESS_EVERY_MS = 300;
const LONGEST_STATE_NAME = 200;

/** Sends the newest report, a few times a second at most and one at a time. */
function progressReporter(link: MasterLink, jid: string): MasterServices['reportProgress'] {
  let newest: Parameters<MasterServices['reportProgress']>[0] | undefined;
  let isSending = false;
  const send = (): void => {
    isSending = newest !== undefined;
    if (!newest) return;
    const report = { ...newest, jid, state: newest.state.slice(0, LONGEST_STATE_NAME) };
    newest = undefined;
    const rest = () => setTimeout(send, PROGRESS_EVERY_MS).unref();
    link.request('progress', report).then(rest, rest);
  };
  return (progress) => {
    newest = progress;
    if (!isSending) send();
  };
}

const onTheWire = <Asked extends Parameters<MasterServices['runner']>[0]>({
  call,
  timeoutSeconds,
  ...rest
}: Asked) => ({
  ...rest,
  call: { ...call, args: [...call.args] },
  timeoutMs: Math.ceil(timeoutSeconds * 1000),
});

async function push(link: MasterLink, path: string, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  const transfer = randomBytes(16).toString('hex');
  let offset = 0;
  for await (const chunk of chunks) {
    await link.request('push', { path, transfer, offset, chunk, isLast: false });
    offset += chunk.length;
  }
  await link.request('push', { path, transfer, offset, chunk: Buffer.alloc(0), isLast: true });
}

async function revokeKey(link: MasterLink): Promise<boolean> {
  try {
    return (await link.request('revokeKey', {})).isRevoked;
  } catch (error) {
    if (error instanceof ConnectionError && error.reason === 'deleted') return true;
    throw error;
  }
}

/** Files, pillar and tops from a master. */
export function remoteUpstream({ config, link, syncGrains, jid, isDaemon, announceReboot }: RemoteOptions): Upstream {
  const { settings, given } = config;
  // The master has these already, so they need not travel back with a request for the tops.
  const keptPillars = new WeakSet<Mapping>();
  // A job that the minion began by itself keeps no commits, which a master would need its store to find out.
  const askingJob = { jid: jid !== undefined && new Journal(settings).ownJobOf(jid) === undefined ? jid : undefined };
  let ofMastersRuns: Mapping | undefined;
  return {
    openFiles: () => new RemoteFiles(link, settings, askingJob.jid),
    async pillar({ saltenv = settings.saltenv, pillarenv, override, isRefresh }, wanted) {
      await syncGrains();
      const mode = wanted === 'kept' && jid === undefined && !isDaemon ? 'refresh' : wanted;
      const environment = pillarenv ?? (settings.pillarenv_from_saltenv ? saltenv : undefined) ?? settings.pillarenv;
      const { pillar, isKept, ...reply } = await link.request('pillar', {
        mode,
        saltenv,
        pillarenv: environment,
        override,
        mayBeCached: !isRefresh,
        ...askingJob,
      });
      ofMastersRuns = reply.settings;
      if (isKept) {
        keptPillars.add(pillar);
        noteRestrictions(settings, pillar);
        notePillar(settings, pillar);
      }
      return pillar;
    },
    async tops(request, context) {
      const pillar = await context.pillar();
      const leaveFile = rendersOwnTop(config) || request.topFile !== undefined;
      const asked = { saltenv: request.saltenv, leaveFile, pillar: keptPillars.has(pillar) ? undefined : pillar };
      const { fromFile, fromMasterTops, settings: ofMaster } = await link.request('tops', { ...asked, ...askingJob });
      const own = [...given].filter(([name]) => TOP_FILE_SETTINGS.includes(str(name)));
      const joined = topSettingsFrom(settings, new Map([...ofMaster, ...own]));
      return joinTops(
        fromFile ?? (await matchStateTop(context.derive({ settings: joined }), request)),
        fromMasterTops,
        request,
        joined,
      );
    },
    async saltclass(query) {
      await syncGrains();
      return (await link.request('saltclass', { ...query, ...askingJob })).value;
    },
    master: {
      sendEvent: async (tag, data) => void (await link.request('event', { tag, data, jid })),
      changeMine: async (change) => void (await link.request('changeMine', change)),
      readMine: async (query) => (await link.request('readMine', query)).entries,
      publish: (job) => link.request('publish', onTheWire(job)),
      runner: (run) => link.request('runner', onTheWire(run)),
      push: (path, chunks) => push(link, path, chunks),
      revokeKey: () => revokeKey(link),
      signInAnew: async () => (await new Failover(settings).signIn({ role: 'call' })).connection.close(),
      runnerDocs: async () => (await link.request('runnerDocs', {})).docs,
      announceReboot,
      stateSettings: () => settingsHandedDown(config, ofMastersRuns),
      restrictions: jid === undefined ? undefined : () => notedRestrictions(settings),
      reportProgress: jid === undefined ? () => {} : progressReporter(link, jid),
    },
  };
}
