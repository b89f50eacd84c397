import { arg, type Declared } from '@saltern/arguments';
import * as z from 'zod';

/** ssh may put these into a `ProxyCommand`, which a shell reads. */
const PLAIN_HOST = /^(?!-)[\p{L}\p{N}_.:%@+/-]+$/u;
const PLAIN_USER = /^(?!-)[\p{L}\p{N}_.@+-]+(\\[\p{L}\p{N}_.@+-]+)?\$?$/u;

const line = () => arg.strictText.refine((text) => !/\p{Cc}/u.test(text), 'must be one line');
const userName = () => arg.strictText.refine((name) => PLAIN_USER.test(name), "must be a user's name");

/** Made on use, as settings are. */
export const KEYS = {
  host: () =>
    arg.strictText
      .overwrite((name) => name.replace(/^\[(.*)\]$/, '$1'))
      .refine((name) => PLAIN_HOST.test(name), "must be a host's name or address")
      .describe('The name or address. By default, the id.'),
  port: () => arg.port.describe("By default, that of ssh's own config, or 22."),
  user: () => userName().describe('Who logs in. By default, root.'),
  passwd: () =>
    line().describe(
      'The password, for the login and for sudo. ssh gets it through `SSH_ASKPASS`, and sudo on ' + 'its input.',
    ),
  priv: () => line().describe("The private key's file. `agent-forwarding` names no key."),
  priv_passwd: () => line().describe("That key's passphrase."),
  identities_only: () => arg.flag.describe("Offer none of an agent's other keys."),
  sudo: () => arg.flag.describe('Run functions through sudo.'),
  sudo_user: () => userName().describe('The user that sudo runs them as. By default, root.'),
  tty: () =>
    arg.flag.describe('Give sudo a terminal, for `requiretty` or for a `sudo` with a password in a command of `-r`.'),
  timeout: () =>
    arg.seconds.describe(
      'The seconds to wait for the connection, by default 60. Each further step before the job ' + 'gets ten more.',
    ),
  keepalive: () => arg.flag.describe('Notice a host that has gone silent. A running job has no other time limit.'),
  keepalive_interval: () => arg.count.describe('The seconds between two probes, by default 60.'),
  keepalive_count_max: () => arg.count.describe('How many probes may go unanswered, by default 3.'),
  ssh_options: () => arg.strictTexts.describe("Options for ssh's `-o`. `--ssh-option` adds to them."),
  remote_port_forwards: () => line().describe("Forwardings for ssh's `-R`, separated by commas."),
  thin_dir: () =>
    line().describe(
      'Keep the runtime and cached files in `saltern-UID` in this folder. The key and the undo ' +
        'journal do not move.',
    ),
  disable_wipe: () => arg.flag.describe('Keep the runtime despite `--wipe`.'),
  set_path: () => line().describe("The job's `PATH`, in which only `$PATH` and `$HOME` are expanded."),
  // YAML has made a number of 022 that reads 22.
  cmd_umask: () =>
    arg.strictText
      .refine((mask) => /^[0-7]{1,4}$/.test(mask), "must be a mask such as '022'")
      .describe("The job's umask."),
  ssh_pre_flight: () =>
    line().describe(
      'A script of this machine that `sh` runs there at the first contact, and with ' +
        '`--pre-flight`. It runs as the login user, without sudo.',
    ),
  ssh_pre_flight_args: () => arg.strictTexts.describe("That script's arguments."),
  ssh_pre_hook: () =>
    arg.strictText.describe('A command that runs there before every job, as the login user and without sudo.'),
  minion_opts: () => arg.mapping.describe('Minion settings, over those of `ssh_minion_opts`.'),
  grains: () => arg.mapping.describe('Grains, over those of `ssh_grains`.'),
  mine_functions: () =>
    arg.mapping.describe(
      "What the host has in the mine, with those of the master's config and the pillar. " +
        '`mine.get` logs in and runs them once for each command, and obeys `allow_tgt` and ' +
        '`mine_get`.',
    ),
};

export type Keys = { readonly [Key in keyof typeof KEYS]?: z.output<ReturnType<(typeof KEYS)[Key]>> };

/** As a function declares its arguments, for the reference. */
export const declaredRosterKeys = (): Declared => ({
  args: z.object(Object.fromEntries(Object.entries(KEYS).map(([name, schema]) => [name, schema()]))),
});
