import * as z from 'zod';
import { fields, name, nothing } from './fields.ts';

/** Room for about 80,000 packages. */
const LONGEST_LIST = 4 * 2 ** 20;

const installedPackages = fields({
  manager: z.enum(['dpkg', 'rpm']),
  /** A line for each version of each package: `NAME VERSION`. A name ends in its architecture, where that is foreign. */
  list: z.string().max(LONGEST_LIST),
});

/** Sent only to a master whose answer to `ready` has `packageStamp`, since an older one would end the session. */
export const PACKAGE_REQUESTS = {
  /** `stamp` changes with the package database. Without `installed` the minion cannot tell, and the master forgets. */
  packages: [fields({ stamp: name, installed: installedPackages.optional() }), nothing],
} as const;
