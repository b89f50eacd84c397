import type { BusEvent } from '@saltern/client';
import { isMapping, str, type Value } from '@saltern/values';
import type { Rights } from './rights.ts';

const FREELY = { freely: true };
const MAX_FOLLOWED_ROLLOUTS = 10_000;

/** Whether the user may look up any job, whoever started it. */
export const seesAllJobs = (rights: Rights): boolean =>
  rights.mayCallNamed('runner', 'jobs.lookup_jid', FREELY) || rights.controls();

/**
 * Which events a user is shown. Events carry returns, pillar and the secrets of webhooks, so each is shown only to
 * those who could get the same in another way, and to the user who caused it.
 */
export function eventFilter(user: string, rights: Rights): (event: BusEvent) => boolean {
  if (rights.mayCallNamed('runner', 'state.event', FREELY)) return () => true;
  const [allJobs, wholeFleet] = [seesAllJobs(rights), rights.controls()];
  const allKeys = wholeFleet || rights.mayCallNamed('wheel', 'key.list_all', FREELY);
  const rollouts = new Set<string>();

  return ({ tag, data }) => {
    const field = (name: string): Value => (isMapping(data) ? (data.get(name) ?? null) : null);
    const texts = (name: string): string[] => [field(name) ?? []].flat().map(str);
    const isOwn = field('user') === user;
    const [root, area, subject = '', stage] = tag.split('/');
    const [sender] = texts('id');

    switch (root === 'salt' ? area : undefined) {
      case 'job':
      case 'batch': {
        // A name alone is no proof: another way to log in may have a user of the same name.
        const minions = [...texts('id'), ...texts('minions'), ...texts('available_minions')];
        const funs = texts('fun');
        const isSeen = isOwn && funs.length > 0 && funs.every((fun) => rights.mayName(fun, minions));
        if (allJobs || area === 'job') return allJobs || isSeen;
        // A rollout's `start` and `done` name no user, so they follow its `new`.
        if (isSeen && stage === 'new' && rollouts.size < MAX_FOLLOWED_ROLLOUTS) rollouts.add(subject);
        return isSeen || (stage === 'done' ? rollouts.delete(subject) : rollouts.has(subject));
      }
      case 'run':
      case 'wheel': {
        const fun = str(field('fun')).replace(/^(runner|wheel)\./, '');
        return isOwn && rights.mayCallNamed(area === 'run' ? 'runner' : 'wheel', fun, { freely: false });
      }
      case 'key':
      case 'auth':
      case 'presence':
        return allKeys;
      case 'minion':
        return wholeFleet || rights.reachable([subject]).length > 0;
      case 'netapi':
        return wholeFleet || isOwn;
      default:
        return wholeFleet || (sender !== undefined && rights.controls(sender));
    }
  };
}
