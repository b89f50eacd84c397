import { arg } from '@saltern/arguments';
import { KEY_STATUSES, type KeyStatus } from '@saltern/client';
import { fingerprintOf } from '@saltern/keys';
import { type Mapping, UserError } from '@saltern/values';
import * as z from 'zod';
import { type RunnerContext, type Runners, runnersNeeding } from '../runners/define.ts';
import { keysMatching, nameTest, patterns, sectionsOf } from './key-sections.ts';

const NEEDS = ['keys', 'masterKeys'] as const;
const defineRunner = runnersNeeding(...NEEDS);

type Context = RunnerContext<(typeof NEEDS)[number]>;

const MASTER_KEY = 'master.pub';

const KINDS: Readonly<Record<string, KeyStatus>> = {
  acc: 'accepted',
  pre: 'pending',
  un: 'pending',
  rej: 'rejected',
  den: 'denied',
};

const hashType = z
  .literal('sha256', 'must be sha256, the only fingerprint that Saltern makes')
  .optional()
  .meta({ type: 'text' })
  .describe('Only `sha256`.');

const listAll = ({ keys }: RunnerContext<'keys'>): Mapping =>
  sectionsOf(keys.entries(), { always: KEY_STATUSES }).set('local', [MASTER_KEY]);

const masterKey = ({ masterKeys }: Context): Buffer => masterKeys.served[0].public;
const masterFingerprint = (context: Context): Mapping => new Map([[MASTER_KEY, fingerprintOf(masterKey(context))]]);

const print = defineRunner({
  doc: 'The public keys whose ids fit, by section.',
  args: z.object({ match: patterns }),
  run: ({ match }, { keys }) => sectionsOf(keysMatching(keys.entries(), match), { detail: (key) => key.publicKey }),
});

export const keyViews: Runners = {
  'key.list_all': defineRunner({
    doc: 'The ids of all keys, under `minions`, `minions_pre`, `minions_rejected` and `minions_denied`.',
    args: z.object({}),
    run: (_args, context) => listAll(context),
  }),

  'key.list': defineRunner({
    doc: 'The ids of the keys of one section.',
    args: z.object({ match: arg.text.describe('`accepted`, `unaccepted` (or `pre`), `rejected`, `denied` or `all`.') }),
    run({ match }, context) {
      const word = match.toLowerCase();
      if (word.startsWith('all')) return listAll(context);
      const status = Object.entries(KINDS).find(([start]) => word.startsWith(start))?.[1];
      if (!status) throw new UserError(`'${match}' is not accepted, unaccepted, rejected, denied or all`);
      const listed = context.keys.entries().filter((key) => key.status === status);
      return sectionsOf(listed, { always: [status] });
    },
  }),

  'key.name_match': defineRunner({
    doc: 'The ids that fit, by section.',
    args: z.object({ match: patterns }),
    run: ({ match }, { keys }) => sectionsOf(keysMatching(keys.entries(), match)),
  }),

  'key.print': print,
  'key.key_str': print,

  'key.finger': defineRunner({
    doc: "The fingerprints of the keys whose ids fit, by section. The master's own is `master.pub`, under `local`.",
    examples: ['show the fingerprint of web9:\n  salt.wheel:\n    - name: key.finger\n    - match: web9'],
    args: z.object({ match: patterns, hash_type: hashType }),
    run({ match }, context) {
      const found = keysMatching(context.keys.entries(), match);
      const sections = sectionsOf(found, { detail: (key) => fingerprintOf(key.publicKey) });
      return nameTest(match)(MASTER_KEY) ? sections.set('local', masterFingerprint(context)) : sections;
    },
  }),

  'key.finger_master': defineRunner({
    doc: "The fingerprint of the master's key, for a minion's `master_finger`.",
    args: z.object({ hash_type: hashType }),
    run: (_args, context) => ({ local: masterFingerprint(context) }),
  }),

  'key.master_key_str': defineRunner({
    doc: "The master's public key, in Base64.",
    args: z.object({}),
    run: (_args, context) => ({ local: { [MASTER_KEY]: masterKey(context).toString('base64') } }),
  }),
};
