import { createHash } from 'node:crypto';
import { loadDrift } from '@saltern/changes';
import { disabledStates, isFrozen } from '@saltern/session';
import { isTruthy, type Mapping, mapping } from '@saltern/values';
import type { BaseGrains } from '../grains/keeper.ts';
import { withHelperContext } from '../helper-context.ts';
import { blackoutRefusal, notedRestrictions } from '../restrictions.ts';
import { bounded } from './bounded.ts';

export type Finding = readonly [
  key: string,
  place: number,
  shown: Mapping,
  isOfFiles: boolean,
  isToBeRepaired: boolean,
];

/** `unsure` has the keys of the states that could not look, each with why. */
export type Findings = readonly [
  found: Finding[],
  unsure: [key: string, why: string][],
  watched: [path: string, isDeep: boolean, stamp: string][],
];

/** A state's own key may be long, and may hold what `no_log` hides. */
const keyOf = ({ key }: { readonly key: string }): string =>
  createHash('sha256').update(key).digest('base64').slice(0, 22);

/** One check for the daemon, in a process of its own, so that the daemon holds no more than paths and findings. */
export const surveyDrift = (given: Mapping, baseGrains: BaseGrains | null, onlyFiles: boolean): Promise<Findings> =>
  withHelperContext(given, baseGrains, 'state.drift', async (context, parts) => {
    const { settings } = parts.config;
    const { survey, isOfFiles, isToBeRepaired } = await loadDrift();
    const { found, doubts, watched } = await survey(context, onlyFiles);
    const isBarred =
      isTruthy(settings.test) ||
      (await blackoutRefusal(parts, 'state.repair')) !== undefined ||
      isFrozen(await context.grains(), notedRestrictions(settings));
    const disabled = await disabledStates(context);
    const shown = bounded(found.map((one) => mapping(one.shown)));
    const findings = shown.map((state, index): Finding => {
      const { entry, place } = found[index] as (typeof found)[number];
      return [keyOf(entry), place, state, isOfFiles(entry), !isBarred && isToBeRepaired(context, entry, disabled)];
    });
    return [
      findings,
      doubts.map(([entry, why]) => [keyOf(entry), `The state '${entry.id}' cannot be checked for drift: ${why}`]),
      watched,
    ];
  });
