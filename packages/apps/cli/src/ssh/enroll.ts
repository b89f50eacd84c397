import { existsSync } from 'node:fs';
import { loadEnrolling } from '@saltern/ssh';
import { UserError } from '@saltern/values';
import { collect, createCommand, parseCommand } from '../flags/command.ts';
import { addHelpSection } from '../flags/help.ts';
import { targetingOf } from '../flags/target.ts';
import { seconds } from '../salt/flags.ts';
import { addReachFlags, type ReachFlags } from './flags.ts';
import { openRoster } from './reach.ts';

interface EnrollFlags extends ReachFlags {
  readonly master?: string[];
  readonly package?: string;
  readonly replaceKey?: boolean;
  readonly rename?: boolean;
  readonly wait: number;
}

export async function run(argv: string[]): Promise<number> {
  const command = createCommand(
    'saltern enroll',
    "Makes a roster's hosts minions of the master on this machine, over ssh.",
  )
    .argument('<target>', "A glob for the hosts' ids, unless a flag says otherwise")
    .option(
      '--master <address>',
      "How the hosts reach the master; repeat it for a cluster. By default it is the master's interface, or " +
        'else the address that a host sees ssh come from, which is wrong behind a jump host or NAT',
      collect,
    )
    .option(
      '--package <file>',
      "Install this .deb, .rpm or .tar.gz, not the .deb or .rpm in ssh_packages_dir or else this machine's " +
        'runtime',
    )
    .option('--replace-key', 'Replace another key that the master has accepted or rejected for an id')
    .option(
      '--rename',
      "Give a minion that has another id the roster's. Once it answers, its key is deleted under the old id",
    )
    .option('--wait <time>', 'How long a new minion may take to answer', seconds, 60);
  addHelpSection(command, 'Steps', {
    '1': 'Install Saltern in /opt/saltern, unless it is there',
    '2': "Write the id, the master's address and its fingerprint to /etc/salt/minion.d/saltern-enroll.conf",
    '3': 'Accept the key that the host made, and delete any other that waits under its id',
    '4':
      'Enable and start saltern-minion, and wait for its answer. Without systemd, the minion does not start ' +
      'at boot',
  });
  const { flags, operands } = parseCommand<EnrollFlags>(addReachFlags(command), argv);
  const { enrollAll, kindOfPackage } = await loadEnrolling();
  if (flags.package !== undefined && !(kindOfPackage(flags.package) && existsSync(flags.package)))
    throw new UserError(`There is no .deb, .rpm or .tar.gz at ${flags.package}`);
  const { printer, roster, openHosts, reportNoHost } = await openRoster('saltern enroll', flags);
  const targets = await roster.selectTyped(targetingOf(flags, operands[0] as string));
  if (targets.length === 0) return reportNoHost();
  const options = {
    masters: flags.master,
    package: flags.package,
    replacesKey: flags.replaceKey,
    renames: flags.rename,
    waitSeconds: flags.wait,
  };
  return (await enrollAll(openHosts(), targets, options, (id, outcome) => printer.print(new Map([[id, outcome]]))))
    ? 0
    : 1;
}
