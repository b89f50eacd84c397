import { ABSENT_KEYS, EXPECT_KEYS, FILE_KEYS, STATE_KEYS, TEST_KEYS } from '@saltern/tree-tests';
import { type Command, InvalidArgumentError } from 'commander';
import { type CiFlags, withCiFlags } from '../check/ci-reports.ts';
import { type CommonFlags, collect, createCommand, wholeNumber } from '../flags/command.ts';
import { addHelpSection, type HelpSection } from '../flags/help.ts';

export interface TestFlags extends CommonFlags, CiFlags {
  readonly fileRoot?: string[];
  readonly pillarRoot?: string[];
  readonly name?: string[];
  readonly showPillar?: true;
  readonly converge?: true;
  readonly network?: true;
  readonly timeout?: number;
}

export const DEFAULT_TIMEOUT_SECONDS = 1800;
const LONGEST_TIMEOUT_SECONDS = 86_400;

const SECTIONS: Readonly<Record<string, HelpSection>> = {
  'Roots and test files':
    'Without -c or --file-root, the roots are looked for in the current folder and above it, such as salt/, pillar/ ' +
    'and saltclass/. /etc/salt is read only if -c names it. A test file is called NAME.salt-test.yml, and lies in a ' +
    'file root or in test/ or tests/ of the current folder. It is plain YAML that maps names to tests.',
  'Keys of a test': TEST_KEYS,
  'Keys of expect': EXPECT_KEYS,
  'Keys of a state': STATE_KEYS,
  'Keys of a file': FILE_KEYS,
  'Keys of what must be absent': ABSENT_KEYS,
  'The copy of the host':
    'It has its own mounts, processes, users, host name and network, and keeps what it writes in memory. It boots ' +
    'systemd if that is installed, with none of the services that the host has enabled. It has no disks, no FAT or FUSE ' +
    "mounts, an empty /run, and neither the host's Salt keys nor its fstab. It cannot load modules, set the clock or " +
    'change a sysctl outside net. Calls are really made there, so "answers" are not used. Making it takes root, ' +
    'util-linux, overlayfs, user namespaces and, for systemd, cgroup2.',
  'Exit status': {
    0: 'Every test passed.',
    1: 'A test failed.',
    2: 'The tests could not be run: a test file is wrong, none is selected, or no safe copy of the host can be made.',
  },
};

function timeoutSeconds(text: string): number {
  const seconds = wholeNumber(text);
  if (seconds < 1 || seconds > LONGEST_TIMEOUT_SECONDS)
    throw new InvalidArgumentError(`It must be from 1 to ${LONGEST_TIMEOUT_SECONDS}.`);
  return seconds;
}

export function testCommand(): Command {
  const command = createCommand(
    'saltern test',
    'Runs the tests of a state tree for made-up minions. It changes nothing.',
  )
    .argument('[paths...]', 'Test files, or folders of them; by default all')
    .option('--file-root <folder>', "Test this state tree, in place of the config's; may be repeated", collect)
    .option('--pillar-root <folder>', 'The same for pillar', collect)
    .option('-k, --name <text>', 'Run only the tests with this in their names; may be repeated', collect)
    .option('--show-pillar', 'Show the values of pillar in failures, and so in the reports')
    .option('--converge', 'Also apply each test twice in a throwaway copy of this host, and run saltcheck there')
    .option('--network', "Let the copy reach what this host can, except the host's loopback; needs slirp4netns")
    .option('--timeout <seconds>', `How long each copy may run; ${DEFAULT_TIMEOUT_SECONDS} by default`, timeoutSeconds);
  for (const [title, content] of Object.entries(SECTIONS)) addHelpSection(command, title, content);
  return withCiFlags(command);
}
