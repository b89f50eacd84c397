import { argsInOrder, defineState, type Module, settled } from '@saltern/kit';
import * as z from 'zod';
import { saveKeyFile } from '../ssh/key-file.ts';
import * as known from '../ssh/known-hosts.ts';
import { findUser } from '../user/name-service.ts';

const present = defineState({
  doc: "Adds a host's key to a known_hosts file: the one that is given, or else those that the host offers.",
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
    return {
      steps: [{ keyFile, request, old, saved, preview: {} }],
      would: `Key for ${name} is set to be ${old.length > 0 ? 'updated in' : 'added to'} ${config}`,
      did: `${saved} (key: ${given?.key})`,
      warnings: given && args.fingerprint ? ["'fingerprint' is not used when 'key' is given"] : [],
      unmet: keyFile ? undefined : `User ${user} does not exist, or has no home`,
    };
  },
  async apply({ keyFile, request, old, saved }, { host }) {
    const learned = keyFile ? await known.learnHost(host, keyFile, request) : [];
    const comment = request.key ? undefined : `${saved} (fingerprint: ${learned[0]?.fingerprint})`;
    return { changes: { old: old.length > 0 ? old : null, new: learned }, comment };
  },
});

const absent = defineState({
  doc: "Removes a host's keys from a known_hosts file.",
  args: z.object({ name: known.hostnameArg, ...known.placeArgs }),
  async inspect(args, { host }) {
    if (args.user) await findUser(host, args.user);
    return known.openKnownHosts(host, args);
  },
  plan(args, keyFile) {
    const address = { hostname: args.name, port: args.port };
    const old = known.knownKeys(keyFile?.file.lines ?? [], address);
    if (keyFile === undefined || old.length === 0) return settled('Host is already absent');
    const lines = known.withoutHost(keyFile.file.lines, address);
    return {
      steps: [{ keyFile, lines, changes: { old, new: null }, preview: {} }],
      would: `Key for ${args.name} is set to be removed from ${known.configOf(args)}`,
      did: `${keyFile.file.path} updated.`,
    };
  },
  apply: ({ keyFile, lines }, { host }) => saveKeyFile(host, keyFile, lines),
});

export const states: Module['states'] = { present, absent };
