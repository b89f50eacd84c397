import { parseTarget, TimeLimit } from '@saltern/targeting';
import { type Mapping, mapping, repr } from '@saltern/values';
import type { Parts } from '../parts.ts';
import { rebuiltOnReload } from '../reload.ts';
import { AccessList } from './access-list.ts';
import { blacklistOf, notAllowed, requesterOf } from './principal.ts';
import type { Requester } from './requester.ts';
import { Rights } from './rights.ts';

type PeerParts = Parts<'settings' | 'matcher' | 'log'>;

/** A minion as one who asks for jobs and runs, with what `peer` and `peer_run` give it. */
export function peerRequesters(parts: PeerParts): (minion: string) => Requester {
  const current = rebuiltOnReload(parts.settings, () => requestersOf(parts));
  return (minion) => current()(minion);
}

function requestersOf({ settings, matcher, log }: PeerParts): (minion: string) => Requester {
  const { nodegroups } = settings;
  const listOf = (name: string, written: Mapping): AccessList =>
    new AccessList(written, { name, nodegroups, starAdds: true, warn: (message) => log.warn(message) });
  const onMinions = listOf('peer', settings.peer);
  const asRunners = [...settings.peer_run].map(
    ([minions, listed]) => [minions, [listed].flat().map((entry) => mapping({ '@runner': entry }))] as const,
  );
  const onMaster = listOf('peer_run', new Map(asRunners));
  const isBarred = blacklistOf(settings);

  return (minion) => {
    const user = `peer:${minion}`;
    const rules = [
      ...onMinions.grantOf(minion, []).rules.filter(({ kind }) => kind === 'minions'),
      ...onMaster.grantOf(minion, []).rules,
    ];
    const rights = new Rights(rules, matcher);
    return {
      ...requesterOf(user, isBarred, rights),
      peer: minion,
      async assertMayTarget(targeting) {
        // Whether a pattern matches shows in the answer, and so would spell out another minion's pillar.
        const onPillarPattern = (pattern: string): never => {
          throw notAllowed(user, `match pillar by the pattern ${repr(pattern)}, only by a whole value`);
        };
        const timeLimit = new TimeLimit();
        parseTarget(targeting.target, targeting.targetType, { nodegroups, onPillarPattern, timeLimit });
        await matcher.search({ ...targeting, timeLimit });
        await matcher.prepare(rights.targets());
      },
    };
  };
}
