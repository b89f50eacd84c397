import { arg, defineFunction, isDirectory, runOrFail } from '@saltern/kit';
import * as z from 'zod';

/** Only whole names change, and no comment. Latin-1 keeps every other byte. */
const renamedIn = (hosts: Buffer, old: string, name: string): Buffer =>
  Buffer.from(
    hosts.toString('latin1').replace(/#.*|[^\s#]+/g, (word) => (word === old ? name : word)),
    'latin1',
  );

export const functions = {
  get_computer_name: defineFunction({
    doc: "The machine's host name.",
    examples: ["salt '*' system.get_computer_name"],
    run: (_args, { host }) => host.network.hostName(),
  }),

  set_computer_name: defineFunction({
    doc: 'Changes the host name: now, in `/etc/hostname`, and where `/etc/hosts` has the old one.',
    examples: ['salt web1 system.set_computer_name shop.example.com'],
    args: z.object({
      hostname: arg.text
        .pipe(z.string().regex(/^\w[\w.-]{0,63}$/, 'must be a host name of at most 64 characters'))
        .describe('The new host name.'),
    }),
    async run({ hostname }, { host: { files, commands, network } }) {
      const old = network.hostName();
      if (isDirectory(files, '/run/systemd/system'))
        await runOrFail(commands, ['hostnamectl', 'set-hostname', hostname]);
      else {
        await runOrFail(commands, ['hostname', hostname]);
        files.write('/etc/hostname', `${hostname}\n`);
      }
      const hosts = files.read('/etc/hosts');
      if (hosts && !/^localhost\b/.test(old)) files.write('/etc/hosts', renamedIn(hosts, old, hostname));
      return true;
    },
  }),
};
