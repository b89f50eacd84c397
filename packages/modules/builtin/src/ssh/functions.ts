import { join } from 'node:path';
import { arg, argsInOrder, type Context, defineFunction, perform } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { type KeyFile, saveKeyFile } from './key-file.ts';
import * as known from './known-hosts.ts';

const { user, config, port, key, fingerprint, enc, timeout, fingerprint_hash_type } = known.hostKeyArgs.shape;
const hostname = known.hostnameArg;

function requireFile({ host }: Context, place: { readonly user?: string; readonly config?: string }): KeyFile {
  const keyFile = known.openKnownHosts(host, place);
  if (keyFile === undefined) throw new UserError(`User ${place.user} does not exist, or has no home`);
  return keyFile;
}

const orNone = <T>(items: T[]): T[] | null => (items.length > 0 ? items : null);

export const functions = {
  get_known_host_entries: defineFunction({
    doc: "A host's entries in a known_hosts file, or None.",
    examples: ['salt web1 ssh.get_known_host_entries deploy git.example.com'],
    args: z.object({ user, hostname, config, port, fingerprint_hash_type }),
    run: (args, context) =>
      orNone(known.knownKeys(requireFile(context, args).file.lines, args, args.fingerprint_hash_type)),
  }),
  recv_known_host_entries: defineFunction({
    doc: 'The keys that a host offers, or None.',
    examples: ['salt web1 ssh.recv_known_host_entries git.example.com'],
    args: z.object({ hostname, enc, port, hash_known_hosts: arg.ignored(true, false), timeout, fingerprint_hash_type }),
    run: async (args, { host }) => orNone(await known.scanHost(host.commands, args)),
  }),
  check_known_host: defineFunction({
    doc: 'What `ssh.set_known_host` would do: `add`, `update` or `exists`.',
    args: z.object({ user, hostname, key, fingerprint, config, port, fingerprint_hash_type }),
    run(args, context) {
      const entries = known.knownKeys(requireFile(context, args).file.lines, args);
      if (entries.length === 0) return 'add';
      return entries.some((entry) => known.isWanted(entry, args)) ? 'exists' : 'update';
    },
  }),
  set_known_host: defineFunction({
    doc: "Adds a host's key to a known_hosts file: the one that is given, or else those that the host offers.",
    examples: ['salt web1 ssh.set_known_host deploy git.example.com enc=ed25519'],
    args: argsInOrder('user hostname fingerprint key port enc config', { ...known.hostKeyArgs.shape, hostname }),
    async run(args, context) {
      const keyFile = requireFile(context, args);
      const old = known.knownKeys(keyFile.file.lines, args, args.fingerprint_hash_type);
      if (old.some((entry) => known.isWanted(entry, args))) return { status: 'exists', keys: old };
      const keys = await known.keysToLearn(context.host.commands, args);
      await perform(context, known.learn(keyFile, args, keys));
      return { status: 'updated', old: orNone(old), new: keys };
    },
  }),
  rm_known_host: defineFunction({
    doc: "Removes a host's keys from a known_hosts file.",
    examples: ['salt web1 ssh.rm_known_host deploy git.example.com'],
    args: z.object({ user, hostname, config, port }),
    async run(args, context) {
      const keyFile = requireFile(context, args);
      const { path, bytes, lines } = keyFile.file;
      if (bytes === undefined) return { status: 'error', error: `Known hosts file ${path} does not exist` };
      await perform(context, saveKeyFile(keyFile, known.withoutHost(lines, args)));
      return { status: 'removed', comment: `${path} updated.` };
    },
  }),
  host_keys: defineFunction({
    doc: "This machine's host keys, by names such as `rsa` and `rsa.pub`.",
    examples: ['salt web1 ssh.host_keys private=False'],
    args: z.object({
      keydir: arg.text.default('/etc/ssh').describe('The folder that holds them.'),
      private: arg.flag.default(true).describe('Include the private keys.'),
      certs: arg.flag.default(true).describe('Include certificates.'),
    }),
    run(args, { host: { files } }) {
      const keys = files.list(args.keydir).flatMap((name) => {
        const [, type, cert = '', pub = ''] = /^ssh_host_(.+)_key(-cert)?(\.pub)?$/.exec(name) ?? [];
        if (type === undefined || (!pub && !args.private) || (cert && !args.certs)) return [];
        return [[type + cert + pub, files.read(join(args.keydir, name))?.toString().trim()]];
      });
      return Object.fromEntries(keys);
    },
  }),
};
