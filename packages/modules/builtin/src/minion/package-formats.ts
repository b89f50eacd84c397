import { join } from 'node:path';
import { type Context, queryOrFail, runOrFail } from '@saltern/kit';
import { quoteShellWord } from '@saltern/text';
import { UserError } from '@saltern/values';
import { inOwnScope, outwaitLock } from '../pkg/locks.ts';

/** How Saltern came onto a host, and so how its next version has to. */
export interface PackageFormat {
  /** Matches the name of such a file, if it is for this processor or names none. */
  fits(name: string): boolean;
  readonly suffix: string;
  /** Runs none of its scripts, and gives the folder that is to become the installation. */
  unpack(file: string, into: string): Promise<string>;
  /** Fails if the package manager would refuse it, as for a hold. */
  check?(file: string): Promise<unknown>;
  /** Tells the package manager of the version whose files are already in place. */
  register?(file: string): Promise<void>;
  /** The same as a line of shell, for wherever an earlier try was cut off. */
  registerAgain?(file: string): string;
}

const NAME = 'saltern';
const ARCHITECTURES: Record<string, RegExp> = { x64: /[-_.](amd64|x86_64|x64)\./, arm64: /[-_.](arm64|aarch64)\./ };
const APT_INSTALL = [
  'apt-get',
  'install',
  '--yes',
  '--no-remove',
  '--allow-downgrades',
  '-oDPkg::Options::=--force-confold',
];
const RPM_INSTALL = ['rpm', '--upgrade', '--oldpackage'];
const REFUSED = 'The package manager would not take the package, so nothing was changed';
const LOCKED = /Could not get lock|locked by another process|can't create transaction lock/;
/** The upgrade restarts the daemons itself. */
const env = { SALTERN_NO_RESTART: '1', DEBIAN_FRONTEND: 'noninteractive' };

function fitting({ host }: Context, suffix: string): Pick<PackageFormat, 'fits' | 'suffix'> {
  const { architecture } = host.process;
  const isForAnother = (name: string): boolean =>
    Object.entries(ARCHITECTURES).some(([other, word]) => other !== architecture && word.test(name));
  return { fits: (name) => name.endsWith(suffix) && !isForAnother(name), suffix };
}

async function requireOurs({ host }: Context, query: readonly string[]): Promise<void> {
  const name = (await queryOrFail(host.commands, query, { failure: 'The package cannot be read' })).trim();
  if (name !== NAME) throw new UserError(`The package is '${name}', not '${NAME}'`);
}

const shellLine = (...words: string[]): string => words.map(quoteShellWord).join(' ');

export async function install(context: Context, argv: readonly string[]): Promise<void> {
  const attempt = () => context.host.commands.run(inOwnScope(context, argv), { env });
  await outwaitLock(context, ({ stderr }) => LOCKED.test(stderr), attempt);
}

const deb = (context: Context, root: string): PackageFormat => ({
  ...fitting(context, '.deb'),
  async unpack(file, into) {
    await requireOurs(context, ['dpkg-deb', '--field', file, 'Package']);
    await runOrFail(context.host.commands, ['dpkg-deb', '--extract', file, into]);
    return join(into, root);
  },
  check: (file) => queryOrFail(context.host.commands, [...APT_INSTALL, '--simulate', file], { failure: REFUSED }),
  register: (file) => install(context, [...APT_INSTALL, file]),
  // apt refuses to work after an interruption, and dpkg cannot fetch what the package needs.
  registerAgain: (file) =>
    `export DEBIAN_FRONTEND=noninteractive; ${shellLine('dpkg', '--install', '--force-confold', file)} || ` +
    shellLine(...APT_INSTALL, '--fix-broken', file),
});

const rpm = (context: Context, root: string): PackageFormat => ({
  ...fitting(context, '.rpm'),
  async unpack(file, into) {
    await requireOurs(context, ['rpm', '--query', '--queryformat', '%{NAME}', '--package', file]);
    // Unlike rpm2cpio it needs no cpio, which a small host lacks. Every host with rpm has bash.
    const script = 'set -o pipefail; rpm2archive - <"$1" | tar --extract --gzip --no-same-owner --directory "$2"';
    await runOrFail(context.host.commands, ['bash', '-c', script, 'unpack', file, into]);
    return join(into, root);
  },
  check: (file) => queryOrFail(context.host.commands, [...RPM_INSTALL, '--test', file], { failure: REFUSED }),
  register: (file) => install(context, [...RPM_INSTALL, file]),
  registerAgain: (file) => shellLine(...RPM_INSTALL, '--replacepkgs', file),
});

const tarball = (context: Context): PackageFormat => ({
  ...fitting(context, '.tar.gz'),
  async unpack(file, into) {
    const { files, commands } = context.host;
    const folder = join(into, NAME);
    files.makeDirectory(folder, { mode: 0o755 });
    const options = ['--gzip', '--no-same-owner', '--same-permissions', '--strip-components=1'];
    await runOrFail(commands, ['tar', '--extract', ...options, '--file', file, '--directory', folder]);
    return folder;
  },
});

export async function formatOf(context: Context, root: string): Promise<PackageFormat> {
  const { commands } = context.host;
  const owns = async (program: string, ...words: string[]): Promise<boolean> =>
    commands.which(program) !== undefined &&
    (await commands.query([program, ...words, join(root, 'package.json')])).status === 0;
  if (await owns('dpkg-query', '--search')) return deb(context, root);
  return (await owns('rpm', '--query', '--file')) ? rpm(context, root) : tarball(context);
}
