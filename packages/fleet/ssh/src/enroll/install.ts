import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { SALTERN_VERSION } from '@saltern/config';
import { PACKAGE_ROOT } from '@saltern/installation';
import { messageOf, UserError } from '@saltern/values';
import type { Hosts } from '../caller/hosts.ts';
import { assignments, type RemoteShell } from '../client/shell.ts';
import { deploy } from '../runtime/deploy.ts';
import { DESCRIBE_PLATFORM, USE_FOLDER } from '../runtime/scripts.ts';
import { type Platform, platformIn } from '../runtime/supply.ts';

export const SALTERN = `${PACKAGE_ROOT}/bin/saltern`;

const VERSION = `echo "version $(${SALTERN} --version 2>/dev/null)"`;

/** A host may have the other kind's tool as well, but its own packages are of one kind. */
const LOOK = `[ "$(id -u)" = 0 ] || fail "Enrolling needs root. Log in as root, or set sudo in the roster."
if [ "$(systemctl is-active salt-minion 2>/dev/null)" = active ] &&
  [ "$(systemctl show -p Id salt-minion)" = Id=salt-minion.service ]; then
  fail "Salt's minion is running there, on the same config. Stop and disable salt-minion first."
fi
${DESCRIBE_PLATFORM}
if [ -s /var/lib/dpkg/status ]; then echo "takes deb"; elif rpm -q rpm >/dev/null 2>&1; then echo "takes rpm"; fi
${VERSION}`;

/** Neither goes back to an older version, nor installs the same one again. */
const INSTALLERS = {
  deb: 'DEBIAN_FRONTEND=noninteractive dpkg --install --force-confold --skip-same-version --refuse-downgrade "$file"',
  rpm: 'rpm -q "$(rpm -qp "$file")" || rpm -U "$file"',
};

const MACHINES: Record<string, Record<string, string>> = {
  deb: { x64: 'amd64', arm64: 'arm64' },
  rpm: { x64: 'x86_64', arm64: 'aarch64' },
};

export const kindOfPackage = (file: string): string | undefined => /\.(deb|rpm|tar\.gz)$/.exec(file)?.[1];

function packageIn(folder: string | undefined, kind: string | undefined, platform: Platform): string | undefined {
  if (!folder || !kind || platform.libc !== 'glibc') return undefined;
  const [version, machine] = [SALTERN_VERSION.replace('-', '~'), MACHINES[kind]?.[platform.architecture]];
  const file = join(
    folder,
    kind === 'deb' ? `saltern_${version}_${machine}.deb` : `saltern-${version}-1.${machine}.rpm`,
  );
  return existsSync(file) ? file : undefined;
}

async function installPackage(shell: RemoteShell, file: string, kind: keyof typeof INSTALLERS): Promise<void> {
  try {
    const folder = `incoming=$(mktemp -d /var/tmp/saltern.XXXXXX) || fail\ntrap 'rm -rf "$incoming"' EXIT`;
    await shell.run(`${folder}\nfile=$incoming/saltern.${kind}`, 'making a folder');
    await shell.feed(file, 'cat >"$file"', 'taking the package');
    await shell.run(`{ ${INSTALLERS[kind]}; } && rm -rf "$incoming"`);
  } catch (error) {
    throw new UserError(`${basename(file)} was not installed: ${messageOf(error)}`);
  }
}

const CHECK_ROOT = `${USE_FOLDER}
mkdir -p "$base"
[ ! -e "$base/$name" ] || fail "$base/$name is there, and holds no Saltern that runs. Remove it."
use_folder "$base" || fail "$fault"`;

const LINK = `! command -v restorecon >/dev/null || restorecon -R ${PACKAGE_ROOT}
command -v saltern >/dev/null || ln -s ${SALTERN} /usr/local/bin/saltern || :`;

/** Leaves a Saltern in /opt/saltern. One that is there is replaced only by a `given` package. Says what it installed. */
export async function install(shell: RemoteShell, hosts: Hosts, given?: string): Promise<string | undefined> {
  const printed = await shell.run(`umask 022\n${LOOK}`, 'being looked at');
  const platform = platformIn(printed);
  const versionIn = (text: string) => /^version (.+)/m.exec(text)?.[1];
  const ownKind = /^takes (deb|rpm)/m.exec(printed)?.[1];
  const file = given ?? packageIn(hosts.options.config.settings.ssh_packages_dir, ownKind, platform);
  const kind = file && kindOfPackage(file);
  const isPackage = kind === 'deb' || kind === 'rpm';
  if (versionIn(printed) && !(given && isPackage)) return undefined;
  if (file && isPackage) {
    await installPackage(shell, file, kind);
    return versionIn(await shell.run(VERSION, 'starting Saltern')) === versionIn(printed) ? undefined : basename(file);
  }
  const name = basename(PACKAGE_ROOT);
  const runtime = await (file ? hosts.supply.ofTarball(file) : hosts.supply.for(platform));
  await shell.run(assignments({ base: dirname(PACKAGE_ROOT), name }) + CHECK_ROOT, 'being looked at');
  await deploy(shell, runtime, platform, { name });
  await shell.run(LINK, 'linking the command');
  return PACKAGE_ROOT;
}
