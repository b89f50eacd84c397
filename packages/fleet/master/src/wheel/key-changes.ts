import { arg } from '@saltern/arguments';
import { KEY_SECTIONS, KEY_STATUSES, type KeyAction, type KeyEntry, type KeyStatus } from '@saltern/client';
import { fingerprintOf } from '@saltern/keys';
import { type Mapping, str, UserError } from '@saltern/values';
import * as z from 'zod';
import { actorOf } from '../audit/deed.ts';
import { type RunnerContext, type Runners, runnersNeeding } from '../runners/define.ts';
import { keysMatching, patterns, sectionsOf } from './key-sections.ts';

const NEEDS = ['gate', 'keys'] as const;
const defineRunner = runnersNeeding(...NEEDS);

type Context = RunnerContext<(typeof NEEDS)[number]>;

type Included = Partial<Record<`include_${KeyStatus}`, boolean>>;

const include = (status: KeyStatus) => arg.flag.default(false).describe(`Also keys that are ${status}.`);
const accepting = { include_rejected: include('rejected'), include_denied: include('denied') };
const rejecting = { include_accepted: include('accepted'), include_denied: include('denied') };

const bySection = arg.mapping.describe('Lists of ids by section, as `key.list_all` gives them. No id is a glob.');
const fingerprints = arg.mapping
  .optional()
  .describe('By id, the fingerprint that was shown. Unless each named key still has it, nothing is changed.');

const changedMeanwhile = (minion: string): UserError =>
  new UserError(`The key of ${minion} is no longer the one that was shown`);

/** The keys named, with each checked against its fingerprint when those are given. */
function keysNamed(all: readonly KeyEntry[], match: Mapping, shown: Mapping | undefined): KeyEntry[] {
  const known = new Map(all.map((key) => [`${key.status}/${key.minion}`, key]));
  const expected = shown && new Map([...shown].map(([minion, fingerprint]) => [str(minion), fingerprint]));
  return [...match].flatMap(([section, ids]) => {
    if (section === 'local') return [];
    const status = KEY_STATUSES.find((each) => KEY_SECTIONS[each] === section);
    if (!status) throw new UserError(`'${str(section)}' is not one of ${Object.values(KEY_SECTIONS).join(', ')}`);
    return [...new Set([ids ?? []].flat().map(str))].flatMap((minion) => {
      const key = known.get(`${status}/${minion}`);
      if (expected && (!key || expected.get(minion) !== fingerprintOf(key.publicKey))) throw changedMeanwhile(minion);
      return key ?? [];
    });
  });
}

/** As in Salt, the answer is where those ids are listed afterwards. */
async function change(
  action: KeyAction,
  found: readonly KeyEntry[],
  included: Included,
  { gate, keys, requester }: RunnerContext<'gate' | 'keys'>,
): Promise<Mapping> {
  const wanted = found.filter(
    ({ status }) => action === 'delete' || status === 'pending' || included[`include_${status}`],
  );
  const changed = new Set(await gate.changeKeys(action, wanted, actorOf(requester)));
  const left = wanted.find((key) => !changed.has(key));
  if (left) throw changedMeanwhile(left.minion);
  const ids = new Set(found.map(({ minion }) => minion));
  return sectionsOf(keys.entries().filter(({ minion }) => ids.has(minion)));
}

const matching =
  (action: KeyAction) =>
  ({ match, ...included }: { match: string[] } & Included, context: Context): Promise<Mapping> =>
    change(action, keysMatching(context.keys.entries(), match), included, context);

const named =
  (action: KeyAction) =>
  (args: { match: Mapping; fingerprints?: Mapping } & Included, context: Context): Promise<Mapping> =>
    change(action, keysNamed(context.keys.entries(), args.match, args.fingerprints), args, context);

export const keyChanges: Runners = {
  'key.accept': defineRunner({
    doc: 'Accepts the waiting keys whose ids fit.',
    examples: ['accept web9:\n  salt.wheel:\n    - name: key.accept\n    - match: web9'],
    args: z.object({ match: patterns, ...accepting }),
    run: matching('accept'),
  }),
  'key.accept_dict': defineRunner({
    doc: 'Accepts the waiting keys that are named.',
    args: z.object({ match: bySection, ...accepting, fingerprints }),
    run: named('accept'),
  }),
  'key.reject': defineRunner({
    doc: 'Rejects the waiting keys whose ids fit.',
    examples: ['reject test machines:\n  salt.wheel:\n    - name: key.reject\n    - match: test-*'],
    args: z.object({ match: patterns, ...rejecting }),
    run: matching('reject'),
  }),
  'key.reject_dict': defineRunner({
    doc: 'Rejects the waiting keys that are named.',
    args: z.object({ match: bySection, ...rejecting, fingerprints }),
    run: named('reject'),
  }),
  'key.delete': defineRunner({
    doc: 'Deletes the keys whose ids fit, and ends their sessions.',
    examples: ['forget web9:\n  salt.wheel:\n    - name: key.delete\n    - match: web9'],
    args: z.object({ match: patterns }),
    run: matching('delete'),
  }),
  'key.delete_dict': defineRunner({
    doc: 'Deletes the keys that are named, and ends their sessions.',
    args: z.object({ match: bySection, fingerprints }),
    run: named('delete'),
  }),
};
