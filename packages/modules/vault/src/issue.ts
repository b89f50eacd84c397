import { type Mapping, mapping, UserError } from '@saltern/values';
import { type Surroundings, vaultConfigOf } from './config.ts';
import { askAsSelf, authIn } from './credentials.ts';

/** A minion, as its master knows it. */
interface Recipient {
  readonly id: string;
  readonly grains: Mapping;
  /** Asked only if a policy's pattern names it. */
  pillar(): Promise<Mapping>;
}

/** Anything else, such as `policies`, would let a minion choose what its token can do. */
const MINIONS_CHOICES = ['explicit_max_ttl', 'num_uses', 'ttl'];

export async function policiesOf({ id, grains, pillar }: Recipient, around: Surroundings): Promise<string[]> {
  const { expandPattern } = await import('@saltern/pillar');
  const patterns = vaultConfigOf(around).policyPatterns();
  const needsPillar = patterns.some((pattern) => pattern.includes('{pillar'));
  const variables = mapping({ minion: id, grains, pillar: needsPillar ? await pillar() : {} });
  const names = patterns.flatMap((pattern) => expandPattern(pattern, variables));
  const policies = [...new Set(names.map((name) => name.trim().toLowerCase()).filter(Boolean))];
  if (policies.includes('root')) throw new UserError("No minion is given Vault's policy 'root'");
  return policies;
}

/** A new token with the minion's policies, and where to use it, in the words of Salt's `vault.generate_token`. */
export async function issueToken(recipient: Recipient, wishes: Mapping, around: Surroundings): Promise<Mapping> {
  const config = vaultConfigOf(around);
  const { role, parameters, obeysMinions } = config.issue();
  const policies = await policiesOf(recipient, around);
  // Vault gives a token without policies all of its parent's.
  if (policies.length === 0) throw new UserError('No policies matched minion');
  const granted = [...wishes].filter(
    ([name, value]) => obeysMinions && value !== null && MINIONS_CHOICES.some((one) => one === name),
  );
  const body = new Map([
    ...mapping({ num_uses: 1 }),
    ...parameters,
    ...granted,
    ...mapping({ policies, meta: { 'saltstack-minion': recipient.id } }),
  ]);
  const answer = await askAsSelf({ method: 'POST', path: `auth/token/create/${role ?? ''}`, body }, around);
  const { secret, uses, seconds } = authIn(answer);
  const { url, verify, namespace = null } = config.server();
  const issued = Math.round(Date.now() / 1000);
  const renewable = (answer.get('auth') as Mapping).get('renewable');
  return mapping({
    token: secret,
    lease_duration: seconds,
    renewable,
    issued,
    url,
    verify,
    token_backend: 'session',
    namespace,
    uses,
  });
}
