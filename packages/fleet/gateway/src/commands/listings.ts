import type { ReplyOf } from '@saltern/bus';
import type { GatewayParts } from '../parts.ts';
import type { SaltMinion } from '../salt-minion.ts';

const KEPT_MS = 20_000;
const MOST_KEPT = 32;

type Listing = Promise<ReplyOf<'list'>>;

/**
 * A Salt minion asks for the list of all files some twenty times in one state run, so a list is used again. Never for
 * a minion whose job began after the list was made: a file that was there before the command is in it.
 */
export function sharedListings({ runningJobOf }: GatewayParts): (minion: SaltMinion, saltenv: string) => Listing {
  const kept = new Map<string, { readonly madeAt: number; readonly listing: Listing }>();
  return async (minion, saltenv) => {
    const name = `${await runningJobOf(minion.id)} ${saltenv}`;
    const known = kept.get(name);
    if (known && known.madeAt > minion.workBeganAt) return known.listing;
    const made = { madeAt: performance.now(), listing: minion.ask('list', { saltenv }) };
    if (!known && kept.size >= MOST_KEPT) return made.listing;
    kept.set(name, made);
    const { madeAt } = made;
    const forget = (): unknown => kept.get(name)?.madeAt === madeAt && kept.delete(name);
    setTimeout(forget, KEPT_MS).unref();
    made.listing.catch(forget);
    return made.listing;
  };
}
