import { packedReply, type ReplyOf, type RequestHandlers, type Session } from '@saltern/bus';
import { pack } from '@saltern/codecs';
import { settingsToHandDown } from '@saltern/config';
import { lossIn } from '@saltern/tree';
import { type Mapping, messageOf, str } from '@saltern/values';
import { fileHandlers } from './file-handlers.ts';
import { errorsIn } from './fleet/kept-pillar.ts';
import type { Parts } from './parts.ts';

type TreeRequest = 'environments' | 'list' | 'find' | 'read' | 'pillar' | 'tops' | 'saltclass';

/** Files, pillar and tops, each as the asking job began with them. */
export function treeService({
  config,
  data,
  trees,
  jobs,
  log,
}: Parts<'config' | 'data' | 'jobs' | 'log' | 'trees'>): Pick<RequestHandlers, TreeRequest> {
  const pinned = async <Request extends { jid?: string }>({ jid, ...request }: Request, minion: string) => ({
    ...request,
    ...(await trees.versionFor(minion, jid)),
  });

  /** A job that cannot have its files is halted before the minion hears of it, and frees its slot for the next. */
  async function haltForLoss(text: string, minion: string, jid?: string): Promise<void> {
    const reason = lossIn(text);
    if (reason === undefined || jid === undefined || !(await trees.pins.pinOf(minion, jid)).snapshot) return;
    log.child({ jid, minion }).warn(`Job ${jid} is halted: ${reason}`);
    await jobs.steer(jid, { type: 'stopped', reason }).catch(() => {});
  }

  const halting =
    <Request extends { jid?: string }, Reply>(serve: (request: Request, session: Session) => Promise<Reply>) =>
    (request: Request, session: Session): Promise<Reply> =>
      serve(request, session).catch(async (error) => {
        await haltForLoss(messageOf(error), session.id, request.jid);
        throw error;
      });

  const files = fileHandlers((minion, jid) => trees.filesFor(minion, jid), config.settings);
  return {
    environments: halting(files.environments),
    list: halting(files.list),
    find: halting(files.find),
    read: halting(files.read),

    pillar: halting(async (request, session) => {
      const isKeptOne = request.mode === 'kept';
      const { pillar, isKept } = await data.pillar(session, isKeptOne ? request : await pinned(request, session.id));
      if (!isKeptOne) await haltForLoss([errorsIn(pillar) ?? []].flat().map(str).join('\n'), session.id, request.jid);
      return packedReply<ReplyOf<'pillar'>>({
        pillar,
        isKept: pack(isKept),
        settings: pack(settingsToHandDown(config)),
      });
    }),

    tops: halting(async (request, { id }) => {
      const tops = await data.render(id, { kind: 'tops', ...(await pinned(request, id)) });
      return Object.fromEntries(tops as Mapping) as ReplyOf<'tops'>;
    }),

    saltclass: halting(async (request, { id }) => ({
      value: await data.render(id, { kind: 'saltclass', ...(await pinned(request, id)) }),
    })),
  };
}
