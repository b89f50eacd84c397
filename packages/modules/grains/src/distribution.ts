import { type LooseRecord, tuple } from '@saltern/values';

/** The `os` and `os_family` that formulas expect, by the `ID` of os-release. */
const KNOWN = new Map<string, readonly [os: string, family: string]>([
  ['debian', ['Debian', 'Debian']],
  ['ubuntu', ['Ubuntu', 'Debian']],
  ['raspbian', ['Raspbian', 'Debian']],
  ['linuxmint', ['Mint', 'Debian']],
  ['pop', ['Pop', 'Debian']],
  ['kali', ['Kali', 'Debian']],
  ['devuan', ['Devuan', 'Debian']],
  ['rhel', ['RedHat', 'RedHat']],
  ['centos', ['CentOS', 'RedHat']],
  ['fedora', ['Fedora', 'RedHat']],
  ['rocky', ['Rocky', 'RedHat']],
  ['almalinux', ['AlmaLinux', 'RedHat']],
  ['amzn', ['Amazon', 'RedHat']],
  ['ol', ['OEL', 'RedHat']],
  ['scientific', ['ScientificLinux', 'RedHat']],
  ['cloudlinux', ['CloudLinux', 'RedHat']],
  ['photon', ['VMware Photon OS', 'RedHat']],
  ['sles', ['SUSE', 'Suse']],
  ['sles_sap', ['SUSE', 'Suse']],
  ['sled', ['SUSE', 'Suse']],
  ['opensuse', ['SUSE', 'Suse']],
  ['opensuse-leap', ['SUSE', 'Suse']],
  ['opensuse-tumbleweed', ['SUSE', 'Suse']],
  ['suse', ['SUSE', 'Suse']],
  ['arch', ['Arch', 'Arch']],
  ['archarm', ['Arch ARM', 'Arch']],
  ['manjaro', ['Manjaro', 'Arch']],
  ['alpine', ['Alpine', 'Alpine']],
  ['gentoo', ['Gentoo', 'Gentoo']],
  ['void', ['Void', 'Void']],
  ['nixos', ['NixOS', 'NixOS']],
]);

/** Their `osfinger` has the whole release, where others have the major one. */
const FINGERED_IN_FULL = ['Ubuntu', 'Pop', 'NixOS'];
/** Their `osfinger` starts with `os`, where others start with `osfullname`. */
const FINGERED_BY_SHORT_NAME = ['Debian', 'Raspbian'];

const DEBIAN_ARCHITECTURES: Record<string, string> = { x64: 'amd64', ia32: 'i386', arm: 'armhf', ppc64: 'ppc64el' };

/** `undefined` for a file that is not there. */
type ReadText = (path: string) => string | undefined;

/** The shell assignments of os-release and lsb-release. */
function readAssignments(text: string | undefined): Map<string, string> {
  const fields = new Map<string, string>();
  for (const [, name = '', written = ''] of (text ?? '').matchAll(/^[ \t]*(\w+)=(.*)$/gm)) {
    const value = written.trim();
    fields.set(name, (/^(["']).*\1$/.test(value) ? value.slice(1, -1) : value).replace(/\\([$"'`\\])/g, '$1'));
  }
  return fields;
}

function identify(release: Map<string, string>): readonly [os: string, family: string] {
  const name = release.get('NAME') ?? 'Linux';
  if (name === 'CentOS Stream') return [name, 'RedHat'];
  const known = KNOWN.get(release.get('ID') ?? '');
  if (known) return known;
  const os = name.replace(/ (GNU\/)?Linux$/, '');
  const relative = (release.get('ID_LIKE') ?? '').split(' ').find((id) => KNOWN.has(id));
  return [os, KNOWN.get(relative ?? '')?.[1] ?? os];
}

/** CentOS 7 keeps its minor release out of os-release. */
function releaseOf(read: ReadText, release: Map<string, string>, os: string): string {
  const detailed = os === 'CentOS' ? /\d+(\.\d+)+/.exec(read('/etc/centos-release') ?? '')?.[0] : undefined;
  return detailed ?? release.get('VERSION_ID') ?? release.get('BUILD_ID') ?? '';
}

function codenameOf(release: Map<string, string>, family: string): string {
  const inVersion = /\((.+)\)/.exec(release.get('VERSION') ?? '')?.[1];
  return release.get('VERSION_CODENAME') ?? ((family !== 'Suse' && inVersion) || release.get('PRETTY_NAME') || '');
}

export function distributionGrains(read: ReadText, cpuarch: string, architecture: string): LooseRecord {
  const release = readAssignments(read('/etc/os-release') ?? read('/usr/lib/os-release'));
  const [os, family] = identify(release);
  const osfullname = (release.get('NAME') ?? os).replace(/^openSUSE (?=Leap)/, '');
  const osrelease = releaseOf(read, release, os);
  const oscodename = codenameOf(release, family);
  const parts = osrelease === '' ? [] : osrelease.split('.').map((part) => (/^\d+$/.test(part) ? Number(part) : part));
  const fingerName = FINGERED_BY_SHORT_NAME.includes(os) ? os : osfullname;
  const lsb = readAssignments(read('/etc/lsb-release'));
  return {
    os,
    os_family: family,
    osfullname,
    osrelease,
    osrelease_info: tuple(parts),
    osmajorrelease: typeof parts[0] === 'number' ? parts[0] : undefined,
    oscodename,
    osfinger: osrelease === '' ? undefined : `${fingerName}-${FINGERED_IN_FULL.includes(os) ? osrelease : parts[0]}`,
    osarch: family === 'Debian' ? (DEBIAN_ARCHITECTURES[architecture] ?? architecture) : cpuarch,
    lsb_distrib_id: lsb.get('DISTRIB_ID') ?? release.get('NAME'),
    lsb_distrib_release: lsb.get('DISTRIB_RELEASE') ?? osrelease,
    lsb_distrib_codename: lsb.get('DISTRIB_CODENAME') ?? oscodename,
    lsb_distrib_description: lsb.get('DISTRIB_DESCRIPTION'),
  };
}
