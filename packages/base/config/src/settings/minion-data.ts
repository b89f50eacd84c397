import { compileRegex } from '@saltern/text';
import { UserError } from '@saltern/values';
import { kind, refuse } from './kinds.ts';
import { optional, setting } from './setting.ts';

const regex = kind.of('text', (given) => {
  try {
    return compileRegex(kind.text.read(given)).pattern;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return refuse(`must hold regular expressions: ${error.message}`);
  }
});

/** What a master keeps of its minions, and what it lets them ask for. */
export const minionDataSettings = {
  mine_get: optional(
    kind.mapOf(
      regex,
      kind.of('list', (given) => kind.listOf(regex).read(given ?? [])),
      'must map patterns for ids to lists of patterns for names in the mine',
    ),
    'What minions may read of the mine: regular expressions for the start of names, by those for the start of ids.',
  ),
  minion_data_cache: setting(
    kind.narrowed(kind.flag, (isOn) => isOn, "cannot be False: the master targets by each minion's grains and pillar"),
    true,
    "The master keeps each minion's grains and pillar. False is refused.",
  ),
  on_demand_ext_pillar: setting(kind.texts, [], 'No minion may choose an `ext_pillar`, whatever this lists.'),
};
