import { arg } from '@saltern/arguments';
import { unpack } from '@saltern/codecs';
import { configForRendering } from '@saltern/config';
import { localHost } from '@saltern/host';
import { type Mapping, mapping, UserError } from '@saltern/values';
import * as z from 'zod';
import { callOnMaster } from '../orchestration/launch.ts';
import { targetingOf } from './arguments.ts';
import { type RunnerContext, type RunnerDefinition, type Runners, runnersNeeding } from './define.ts';

const NEEDS = ['config', 'data', 'log', 'matcher', 'ownCommand', 'settings'] as const;
const defineRunner = runnersNeeding(...NEEDS);

type Context = RunnerContext<(typeof NEEDS)[number]>;

const uri = arg.text.describe('An address such as `sdb://PROFILE/KEY`.');

/** In a process, since a driver may be the tree's own code. */
const sdbRunner = (fun: string, doc: string, more: z.core.$ZodShape = {}): RunnerDefinition =>
  defineRunner({
    doc,
    isQuiet: true,
    worksIdle: true,
    args: z.object({ uri, ...more }),
    run: async (args, context) => (await callOnMaster({ fun, args: [], kwargs: mapping(args) }, context)).value,
  });

async function vaultOf({ config, log }: Context) {
  const { settings, opts } = configForRendering(config, '');
  return { vault: await import('@saltern/vault'), around: { host: localHost, settings, opts, log } };
}

function recipientOf(id: string, isFresh: boolean, { data }: Context) {
  async function pillar(): Promise<Mapping> {
    const kept = isFresh ? undefined : data.goodPillarOf(id);
    const found = kept ?? ((await data.render(id, { kind: 'pillar' })) as Mapping);
    if (found.has('_errors'))
      throw new UserError(`The policies of ${id} depend on its pillar, which failed to compile`);
    return found;
  }
  return { id, grains: data.grainsOf(id), pillar };
}

/** The session says who asks. The argument can only agree with it. */
async function tokenFor(claimed: string | undefined, wishes: Mapping, context: Context): Promise<Mapping> {
  const { peer } = context;
  if (peer === undefined) throw new UserError('Only a minion can ask for its token, through peer_run');
  if ((claimed ?? peer) !== peer) throw new UserError(`${peer} cannot have the token of another minion`);
  const { vault, around } = await vaultOf(context);
  return vault.issueToken(recipientOf(peer, vault.vaultConfigOf(around).refreshesPillar, context), wishes, around);
}

const tokenArguments = {
  minion_id: arg.text.optional().describe('The minion that asks. No other is accepted.'),
  signature: arg.of('text').optional().describe("Not needed: the minion's session proves who it is."),
  impersonated_by_master: arg.unsupported('the master makes its own tokens for pillar', false),
};

const IF_ALLOWED = 'if the master lets minions choose';

const pillarCacheRunner = (doc: string, first?: (minion: string, context: Context) => void): RunnerDefinition =>
  defineRunner({
    doc,
    isQuiet: true,
    args: z.object({
      minion: arg.text.default('*').describe('A glob for the minions.'),
      pillarenv: arg.text.optional().describe('The environment to show. All are cleared.'),
      saltenv: arg.ignored('base'),
    }),
    async run({ minion, pillarenv }, context) {
      if (!context.settings.pillar_cache) return false;
      const shown: Mapping = new Map();
      for (const id of (await context.matcher.search(targetingOf({ tgt: minion, tgt_type: 'glob' }))).minions) {
        first?.(id, context);
        const entry = context.data.pillarCache.entriesOf(id).find((one) => one.pillarenv === pillarenv);
        if (entry) shown.set(id, unpack(entry.pillar));
      }
      return shown;
    },
  });

export const secretRunners: Runners = {
  'sdb.get': sdbRunner('sdb.get', "The value at an address, by the master's profiles."),
  'sdb.set': sdbRunner('sdb.set', 'Stores a value at an address.', {
    value: arg.of('any value').describe('The value.'),
  }),
  'sdb.delete': sdbRunner('sdb.delete', 'Removes the value at an address.'),
  'sdb.get_or_set_hash': sdbRunner('sdb.get_or_set_hash', 'The value at an address, or a random text stored there.', {
    length: arg.oneOrMore.default(8).describe('The length of a new text.'),
    chars: arg.text.optional().describe('What it is made of.'),
  }),

  'vault.generate_token': defineRunner({
    doc: 'A token of Vault for the minion that calls it through `peer_run`.',
    isQuiet: true,
    args: z.object({
      ...tokenArguments,
      ttl: arg.of('time').optional().describe(`How long it lasts, ${IF_ALLOWED}.`),
      uses: arg.count.optional().describe(`How often it can be used, ${IF_ALLOWED}.`),
    }),
    run: ({ minion_id, ttl, uses }, context) =>
      tokenFor(minion_id, mapping({ explicit_max_ttl: ttl, num_uses: uses }), context),
  }),
  'vault.generate_new_token': defineRunner({
    doc: 'As `vault.generate_token`, under the name that a `peer_run` for saltext-vault allows.',
    isQuiet: true,
    args: z.object({
      ...tokenArguments,
      issue_params: arg.mapping.optional().describe(`\`ttl\`, \`explicit_max_ttl\` and \`num_uses\`, ${IF_ALLOWED}.`),
    }),
    run: ({ minion_id, issue_params = new Map() }, context) => tokenFor(minion_id, issue_params, context),
  }),
  'vault.show_policies': defineRunner({
    doc: "The policies that a minion's tokens get.",
    worksIdle: true,
    args: z.object({
      minion_id: arg.text.describe('The minion.'),
      refresh_pillar: arg.flag.optional().describe('Compile its pillar now, if a pattern names it.'),
      expire: arg.of('number').optional().describe('Policies are never cached.'),
    }),
    async run({ minion_id, refresh_pillar }, context) {
      const { vault, around } = await vaultOf(context);
      const isFresh = refresh_pillar ?? vault.vaultConfigOf(around).refreshesPillar;
      return vault.policiesOf(recipientOf(minion_id, isFresh, context), around);
    },
  }),
  'vault.unseal': defineRunner({
    doc: 'Gives Vault the keys in `vault:keys`, and tells whether it is then unsealed.',
    worksIdle: true,
    args: z.object({}),
    async run(_args, context) {
      const { vault, around } = await vaultOf(context);
      const config = vault.vaultConfigOf(around);
      const server = { ...config.server(), namespace: undefined };
      for (const key of config.unsealKeys()) {
        const answer = await vault.send(
          server,
          undefined,
          { method: 'PUT', path: 'sys/unseal', body: { key } },
          around,
        );
        if (answer.get('sealed') === false) return true;
      }
      return false;
    },
  }),

  'pillar.show_pillar_cache': pillarCacheRunner('What `pillar_cache` holds of these minions. False if it is off.'),
  'pillar.clear_pillar_cache': pillarCacheRunner(
    'Drops what `pillar_cache` holds of these minions. False if it is off.',
    (minion, { data }) => data.clearPillarCache(minion),
  ),
};
