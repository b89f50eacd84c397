import { isNumeric, isTruthy, type Mapping, toNumber, type Value } from '@saltern/values';
import type { Role } from './settings/process.ts';

interface Refusal {
  /** What Salt would do, to follow "which in Salt". */
  readonly effect: string;
  readonly instead?: string;
  /** Whether this value asks for anything that Saltern does not do anyway. Without it, any true value does. */
  matters?(value: Value, given: Mapping): boolean;
}

const isOff = (value: Value): boolean => !isTruthy(value);
const hasGateway = (given: Mapping): boolean => given.get('salt_gateway') === true;

const each = (names: string, refusal: Refusal): Record<string, Refusal> =>
  Object.fromEntries(names.split(' ').map((name) => [name, refusal]));

const onBoth = (): Record<string, Refusal> => ({
  ...each('disable_matchers disable_utils', {
    effect: 'keeps code from running',
  }),
  environment: { effect: 'chooses the environment', instead: "Call it 'saltenv'." },
  fips_mode: { effect: 'allows only the algorithms of FIPS 140' },
  ssl: { effect: "checks the other side's certificate", instead: "The bus checks keys; see 'master_finger'." },
  http_max_body: {
    effect: 'limits what is downloaded',
    matters: (value) => isNumeric(value) && toNumber(value) < 2 ** 36,
  },
});

const onMaster = (): Record<string, Refusal> => ({
  ...each('cmd_blacklist_glob cmd_whitelist_glob', { effect: 'limits what may run' }),
  ...each('disable_grains disable_wheels disable_auths disable_fileservers disable_netapis', {
    effect: 'keeps code from running',
  }),
  ...each('require_minion_sign_messages drop_messages_signature_fail', {
    effect: 'checks a signature on what minions send',
    instead: 'The gateway gives each Salt minion a key of its own, and so needs none.',
    matters: (value, given) => isTruthy(value) && hasGateway(given),
  }),
  ...each('key_pass signing_key_pass cluster_key_pass', { effect: 'encrypts a private key on disk' }),
  eauth_acl_module: { effect: "decides users' rights", instead: "Write them in 'external_auth'." },
  client_acl_blacklist: { effect: 'once barred users and functions', instead: "Call it 'publisher_acl_blacklist'." },
});

const onMinion = (): Record<string, Refusal> => ({
  ...each('verify_master_pubkey_sign always_verify_signature', {
    effect: "checks the master's key at the first contact",
    instead: "Set 'master_finger' to what salt-key -F prints.",
    matters: (value, given) => isTruthy(value) && !isTruthy(given.get('master_finger') ?? null),
  }),
  ...each('source_address source_interface_name source_ret_port source_publish_port', {
    effect: 'chooses where connections come from',
  }),
  sudo_user: {
    effect: 'runs jobs as another user',
    instead: "Run the minion as that user, with 'user'.",
    matters: (value, given) => isTruthy(value) && value !== (given.get('user') ?? 'root'),
  },
  module_executors: { effect: 'chooses how jobs are run', matters: (value) => !/^(direct_call)?$/.test(String(value)) },
  modules_max_memory: { effect: 'limits memory', matters: (value) => isNumeric(value) && toNumber(value) > 0 },
  append_minionid_config_dirs: { effect: 'keeps minions apart', instead: "Give each a 'root_dir'." },
  use_master_when_local: { effect: 'chooses where files come from', instead: "Set 'file_client' to remote." },
  snapper_states: { effect: 'takes a snapshot before each state run' },
  pub_ret: { effect: 'keeps returns from the master', matters: isOff },
  grains_deep_merge: { effect: 'changes what grains hold' },
});

/** Why a setting of Salt's that restricts, verifies or selects, and that Saltern lacks, cannot be passed over. */
export function refusalOf(role: Role, name: string, given: Mapping): Refusal | undefined {
  const table = { ...onBoth(), ...(role === 'master' ? onMaster() : onMinion()) };
  const [refusal, value] = [Object.hasOwn(table, name) ? table[name] : undefined, given.get(name) ?? null];
  return value !== null && refusal && (refusal.matters ?? isTruthy)(value, given) ? refusal : undefined;
}
