import { UserError } from '@saltern/values';
import { compileHighstate, type Highstate, syncedFor } from './compile/highstate.ts';
import type { Revision } from './compile/revision.ts';
import { withoutTokens } from './compile/secrets.ts';
import { type Changes, type Compiled, changesBetween } from './differences.ts';
import type { Minion } from './fleet.ts';
import type { Comparison } from './revisions.ts';
import { WithoutPillar, withPillar } from './showing/shown.ts';

const MOST_FAULTS = 10;

export type Outcome = { readonly failed?: string; readonly unknown?: string; readonly changes?: Changes };

async function grainsCodeOf({ minion, revision, tops }: Highstate): Promise<string> {
  const { files } = await revision.codeOf(syncedFor(minion, tops));
  return files.flatMap(({ kind, sha256 }) => (kind === 'grains' ? sha256 : [])).join();
}

export async function outcomeFor(
  minion: Minion,
  { before, after, showsPillar, lacking }: Comparison,
): Promise<Outcome> {
  if (minion.grains.size === 0) return { unknown: 'Its grains are not known' };
  const finish = (text: string): string => withoutTokens(to.shown.finish(from.shown.finish(text)));
  async function compiledAt(revision: Revision): Promise<Compiled> {
    const highstate = await compileHighstate(minion, revision);
    return { highstate, finish, shown: showsPillar ? withPillar(highstate) : new WithoutPillar(highstate) };
  }
  const [from, to] = [await compiledAt(before), await compiledAt(after)];
  for (const submodule of lacking)
    throw new UserError(`The submodule ${submodule} lacks a commit that is needed`, {
      hint: 'Fetch it with its history.',
    });
  if (to.highstate.faults.length > 0)
    return { failed: finish([...new Set(await to.shown.faults())].slice(0, MOST_FAULTS).join('\n')) };
  if (to.highstate.unknown) return { unknown: to.highstate.unknown };
  if (from.highstate.faults.length === 0) {
    if (from.highstate.unknown) return { unknown: `${from.highstate.unknown}, at the old revision` };
    if ((await grainsCodeOf(from.highstate)) !== (await grainsCodeOf(to.highstate)))
      return { unknown: 'The code in _grains/ changes, and only the minion can tell what its grains will be' };
  }
  return { changes: await changesBetween(from, to) };
}
