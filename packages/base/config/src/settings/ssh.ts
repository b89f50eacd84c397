import { arg } from '@saltern/arguments';
import { flag, optional, setting, text, texts } from './setting.ts';

const mapping = (description: string) => setting(() => arg.mapping, new Map(), description);

/** For `salt-ssh` and `saltern enroll`. A host's roster entry wins over these. */
export const sshSettings = {
  roster: setting(text, 'flat', 'Where the hosts of `salt-ssh` are listed: `flat`, `sshconfig`, or both with a comma.'),
  roster_file: optional(text, 'The flat roster; else `roster` beside this config.'),
  roster_defaults: mapping('Keys for each roster entry that lacks them.'),
  ssh_config_file: optional(text, 'The file that the `sshconfig` roster reads; else `~/.ssh/config`.'),
  ssh_list_nodegroups: mapping('Lists of roster ids by name, for `salt-ssh -N`.'),
  ssh_user: setting(text, 'root', 'The user that `salt-ssh` logs in as.'),
  ssh_port: optional(() => arg.port, "The hosts' port; else that of ssh's own config, or 22."),
  ssh_passwd: optional(text, 'The password for the login and for sudo.'),
  ssh_priv: optional(text, 'The private key; else `pki_dir/ssh/salt-ssh.rsa`. It is made if it is missing.'),
  ssh_priv_passwd: optional(text, "That key's passphrase."),
  ssh_use_home_key: setting(flag, false, 'Without `ssh_priv`, use `~/.ssh/id_rsa` if there is one.'),
  ssh_identities_only: setting(flag, false, "Offer none of an agent's other keys."),
  ssh_sudo: setting(flag, false, 'Run functions through sudo.'),
  ssh_sudo_user: optional(text, 'The user that sudo runs them as; else root.'),
  ssh_timeout: setting(() => arg.seconds, 60, 'How long a host may keep `salt-ssh` waiting before its job starts.'),
  ssh_keepalive: setting(flag, true, 'Have ssh notice a host that has gone silent.'),
  ssh_keepalive_interval: setting(() => arg.count, 60, 'The seconds between its probes.'),
  ssh_keepalive_count_max: setting(() => arg.count, 3, 'How many may go unanswered.'),
  ssh_options: setting(texts, [], "Options for ssh's `-o`."),
  ssh_remote_port_forwards: optional(text, "Forwardings for ssh's `-R`, separated by commas."),
  ssh_max_procs: setting(() => arg.oneOrMore, 25, 'The most hosts that `salt-ssh` works on at once.'),
  ssh_minion_opts: mapping('Minion settings for every host.'),
  ssh_grains: mapping('Grains for every host.'),
  ssh_wipe: setting(flag, false, 'Remove the runtime and the cached files from each host afterwards.'),
  ssh_run_pre_flight: setting(flag, false, "Run a host's `ssh_pre_flight` each time, not only the first."),
  ssh_log_file: optional(text, 'A file that `salt-ssh` logs to as well.'),
  ssh_packages_dir: optional(
    text,
    'A folder of what `scripts/package` wrote, for hosts of another kind and for enrolling. A tarball of ' +
      'this version there is preferred for every host that it fits. One for musl must be called ' +
      '`saltern-VERSION-linux-ARCH-musl.tar.gz`.',
  ),
  ignore_host_keys: setting(
    flag,
    false,
    'Accept the key of a host that ssh does not know yet. A changed one never is.',
  ),
  no_host_keys: setting(flag, false, 'Check no host keys at all.'),
  known_hosts_file: optional(text, 'The file of known host keys; else `~/.ssh/known_hosts`.'),
};
