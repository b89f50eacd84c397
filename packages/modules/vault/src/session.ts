import type { Context } from '@saltern/kit';
import { isMapping, type Mapping, mapping, str, UserError } from '@saltern/values';
import { vaultConfigOf } from './config.ts';
import { askAsSelf, Credentials, type Token, tokenOf } from './credentials.ts';
import { issueToken } from './issue.ts';
import type { VaultRequest } from './request.ts';

const MASTER_TIMEOUT_SECONDS = 60;

const issuedCredentials = (): Credentials => new Credentials();

/** `peer_run` allows the first for Salt 3006, and the second for saltext-vault. */
async function askMaster({ master, settings }: Context, wishes: Mapping): Promise<Mapping> {
  if (!master?.runner) throw new UserError("'vault:config_location' is master, and this runs without one");
  const older = mapping({ minion_id: settings.id, ttl: wishes.get('explicit_max_ttl'), uses: wishes.get('num_uses') });
  const newer = mapping({ minion_id: settings.id, issue_params: wishes });
  for (const [fun, kwargs] of [
    ['vault.generate_token', older],
    ['vault.generate_new_token', newer],
  ] as const) {
    const { refusal, value, success } = await master.runner({
      call: { fun, args: [], kwargs },
      timeoutSeconds: MASTER_TIMEOUT_SECONDS,
    });
    if (refusal !== undefined) continue;
    if (success && isMapping(value)) return value;
    throw new UserError(`The master gave no token for Vault: ${str(value)}`);
  }
  throw new UserError('The master gives this minion no token for Vault', {
    hint: "Allow it vault.generate_token in the master's peer_run, or set 'vault:config_location' to local.",
  });
}

async function issued(context: Context): Promise<Token> {
  const { settings, opts } = context;
  const config = vaultConfigOf(context);
  const answer =
    opts.get('__role') === 'master'
      ? await issueToken(
          { id: settings.id, grains: await context.grains(), pillar: context.pillar },
          new Map(),
          context,
        )
      : await askMaster(context, config.wishes());
  const at = (name: string) => answer.get(name) ?? null;
  const namespace = at('namespace') === null ? undefined : str(at('namespace'));
  const server = { url: str(at('url')), verify: config.verify ?? at('verify'), namespace };
  return tokenOf(server, str(at('token')), Number(at('uses')), Number(at('lease_duration')));
}

/**
 * A master that compiles a pillar asks as that minion, so that no pillar has what its minion may not read. Only there
 * does a master's context lack `master`: runners and orchestrations have it.
 */
function usesOwnLogin(context: Context): boolean {
  const { location } = vaultConfigOf(context);
  if (location !== undefined) return location === 'local';
  return context.opts.get('__role') === 'master' ? context.master !== undefined : context.master === undefined;
}

export function askVault(context: Context, request: VaultRequest): Promise<Mapping> {
  if (usesOwnLogin(context)) return askAsSelf(request, context);
  return context.shared(issuedCredentials).ask(request, () => issued(context), context);
}

export const forgetToken = (context: Context): void => context.shared(issuedCredentials).forget();
