import { type FilterTable, varying } from '../filter-definition.ts';
import { combinationFilters } from './combinations.ts';
import { dateFilters } from './dates.ts';
import { dictFilters } from './dicts.ts';
import { hashingFilters } from './hashing.ts';
import { hostFilters } from './host.ts';
import { listFilters } from './lists.ts';
import { networkFilters } from './network.ts';
import { patternFilters } from './patterns.ts';
import { randomFilters } from './random.ts';
import { serializerFilters } from './serializers.ts';
import { textFilters } from './text.ts';

export { patternTests as saltTests } from './patterns.ts';

/** The filters that Salt adds to Jinja. Where a name is Jinja's too, this one is meant. */
export const saltFilters: FilterTable = {
  ...combinationFilters,
  ...varying(dateFilters, (time) => time === null || time === 'now'),
  ...dictFilters,
  ...hashingFilters,
  ...varying(hostFilters),
  ...listFilters,
  ...networkFilters,
  ...patternFilters,
  ...varying(randomFilters, (_, { seed = null }) => seed === null),
  ...serializerFilters,
  ...textFilters,
};
