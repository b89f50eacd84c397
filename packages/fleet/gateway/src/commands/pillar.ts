import { fields, mapping, value } from '@saltern/bus';
import { describeError, isTruthy, type Mapping, UserError, type Value } from '@saltern/values';
import { optionalText } from '../fields.ts';
import type { GatewayParts } from '../parts.ts';
import type { SaltMinion } from '../salt-minion.ts';
import { CANNOT_OPEN, placeOfToken } from '../sealed.ts';
import { AesKey } from '../wire/aes-key.ts';
import { encode } from '../wire/msgpack.ts';
import { encryptFor } from '../wire/rsa.ts';
import { type Commands, defineCommand } from './define.ts';

const pillarRequest = fields({
  grains: mapping,
  saltenv: optionalText,
  pillarenv: optionalText,
  pillar_override: mapping.nullish(),
  clean_cache: value.optional(),
  ext: value.optional(),
});

/** The master's settings that a Salt minion lets override its own in a state run, with Salt's defaults. */
const STATE_SETTINGS: Readonly<Record<string, Value>> = {
  renderer: 'jinja|yaml',
  failhard: false,
  state_top: 'top.sls',
  state_top_saltenv: null,
  top_file_merging_strategy: 'merge',
  env_order: [],
  default_top: 'base',
  nodegroups: new Map(),
  state_auto_order: true,
  state_events: false,
  state_aggregate: false,
  jinja_env: new Map(),
  jinja_sls_env: new Map(),
  jinja_lstrip_blocks: false,
  jinja_trim_blocks: false,
};

/** On a pillar with `_errors`, a minion starts no state run, and shows them. */
function withError(pillar: Mapping, message: string): Mapping {
  const others = pillar.get('_errors');
  return pillar.set('_errors', [...(Array.isArray(others) ? others : []), message]);
}

async function pillarFor(minion: SaltMinion, load: Value): Promise<Mapping> {
  const { grains, saltenv, pillarenv, pillar_override: override, ext, clean_cache } = pillarRequest.parse(load);
  if (isTruthy(ext)) return withError(new Map(), 'This master does not let a minion choose an ext_pillar');
  try {
    await minion.ask('grains', { grains, recompile: false, saltenv, pillarenv });
    const { pillar } = await minion.ask('pillar', {
      mode: 'refresh',
      saltenv,
      pillarenv,
      override: override ?? undefined,
      mayBeCached: clean_cache !== true,
    });
    const place = placeOfToken(pillar);
    return place === undefined ? pillar : withError(pillar, `Pillar '${place}' is sealed. ${CANNOT_OPEN}`);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return withError(new Map(), describeError(error));
  }
}

/** What a state run needs beside files. */
export const pillarCommands = ({ pair, config }: GatewayParts): Commands => ({
  /** Pillar goes under a key of its own, which is encrypted for the minion's RSA key, and signed. */
  async _pillar(load, { minion, nonce, enc_algo, sig_algo }) {
    const pillar = await pillarFor(minion, load);
    const oneTime = new AesKey();
    const key = encryptFor(minion.publicKey, oneTime.text, enc_algo);
    const data = encode({ key, pillar, nonce });
    return { key, pillar: oneTime.seal({ data, sig: await pair.sign(data, sig_algo) }) };
  },

  _master_tops: defineCommand(
    { opts: fields({ saltenv: optionalText }) },
    async ({ opts }, minion) => (await minion.ask('tops', { saltenv: opts.saltenv, leaveFile: true })).fromMasterTops,
  ),

  _master_opts: defineCommand({}, async (_load, minion) => {
    const { names } = await minion.ask('environments', {});
    const settings = Object.entries(STATE_SETTINGS).map(([name, usual]) => [name, config.opts.get(name) ?? usual]);
    return { ...Object.fromEntries(settings), file_roots: new Map(names.map((name) => [name, []])) };
  }),
});
