import { argsInOrder, defineState, planned, settled, step } from '@saltern/kit';
import * as z from 'zod';
import { saveKeyFile } from '../ssh/key-file.ts';
import * as known from '../ssh/known-hosts.ts';
import { findUser } from '../user/name-service.ts';

const present = defineState({
  doc:
    "Adds a host's key to a known_hosts file: the one that is given, or else those that the host offers.\n\n" +
    'Asking the host needs `ssh-keyscan`. A new `/etc/ssh/ssh_known_hosts` has mode 0644. Symbolic links ' +
    'and SELinux labels are treated as in `ssh_auth.present`.',
  examples: [
    'git.example.com:\n  ssh_known_hosts.present:\n    - user: deploy\n    - fingerprint: SHA256:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU',
  ],
  undoable: 'yes',
  args: argsInOrder('name user fingerprint key port enc config', {
    ...known.hostKeyArgs.shape,
    name: known.hostnameArg,
  }),
  inspect: (args, { host }) => known.openKnownHosts(host, args),
  plan(args, keyFile) {
    const { name, user } = args;
    const [request, config] = [{ ...args, hostname: name }, known.configOf(args)];
    const given = known.givenKey(request);
    const old = known.knownKeys(keyFile?.file.lines ?? [], request, args.fingerprint_hash_type);
    if (old.some((entry) => known.isWanted(entry, request))) {
      return { steps: [], would: `Host ${name} is already in ${config}`, did: `${name} already exists in ${config}` };
    }
    const saved = `${name}'s key saved to ${config}`;
    // A preview does not ask the host.
    const learning = step.later(async ({ host }) => {
      const keys = await known.keysToLearn(host.commands, request);
      const finalComment = given ? undefined : `${saved} (fingerprint: ${keys[0]?.fingerprint})`;
      const changes = { old: old.length > 0 ? old : null, new: keys };
      return keyFile ? [...known.learn(keyFile, request, keys), { changes, finalComment }] : [];
    });
    return {
      steps: [{ ...learning, touches: [] }],
      would: `Key for ${name} is set to be ${old.length > 0 ? 'updated in' : 'added to'} ${config}`,
      did: `${saved} (key: ${given?.key})`,
      warnings: given && args.fingerprint ? ["'fingerprint' is not used when 'key' is given"] : [],
      unmet: keyFile ? undefined : `User ${user} does not exist, or has no home`,
    };
  },
});

const absent = defineState({
  doc:
    "Removes a host's keys from a known_hosts file.\n\n" +
    'Other names on the same line stay, and no `.old` file is left. Lines with wildcards, `@revoked` or ' +
    '`@cert-authority` are never matched.',
  examples: ['git.example.com:\n  ssh_known_hosts.absent:\n    - user: deploy'],
  undoable: 'yes',
  args: z.object({ name: known.hostnameArg, ...known.placeArgs }),
  async inspect(args, { host }) {
    if (args.user) await findUser(host, args.user);
    return known.openKnownHosts(host, args);
  },
  plan(args, keyFile) {
    const address = { hostname: args.name, port: args.port };
    const old = known.knownKeys(keyFile?.file.lines ?? [], address);
    if (keyFile === undefined || old.length === 0) return settled('Host is already absent');
    return planned(saveKeyFile(keyFile, known.withoutHost(keyFile.file.lines, address)), {
      would: `Key for ${args.name} is set to be removed from ${known.configOf(args)}`,
      did: `${keyFile.file.path} updated.`,
      changes: { old, new: null },
      preview: {},
    });
  },
});

export const states = { present, absent };
