import { expect, test } from 'vitest';
import { distributionGrains } from './distribution.ts';

function grainsOf(osRelease, others = {}) {
  const texts = { '/etc/os-release': osRelease.replaceAll('; ', '\n'), ...others };
  return distributionGrains((path) => texts[path], 'x86_64', 'x64');
}

test.each([
  [
    'NAME="Debian GNU/Linux"; VERSION_ID="12"; VERSION_CODENAME=bookworm; ID=debian',
    'Debian Debian 12 Debian-12 bookworm',
  ],
  [
    'NAME="Ubuntu"; VERSION_ID="22.04"; VERSION_CODENAME=jammy; ID=ubuntu; ID_LIKE=debian',
    'Ubuntu Debian 22.04 Ubuntu-22.04 jammy',
  ],
  [
    'NAME="Rocky Linux"; VERSION="9.3 (Blue Onyx)"; ID="rocky"; VERSION_ID="9.3"',
    'Rocky RedHat 9.3 Rocky Linux-9 Blue Onyx',
  ],
  [
    'NAME="Red Hat Enterprise Linux"; VERSION="8.9 (Ootpa)"; ID="rhel"; VERSION_ID="8.9"',
    'RedHat RedHat 8.9 Red Hat Enterprise Linux-8 Ootpa',
  ],
  [
    'NAME="CentOS Stream"; ID="centos"; VERSION_ID="9"; PRETTY_NAME="CentOS Stream 9"',
    'CentOS Stream RedHat 9 CentOS Stream-9 CentOS Stream 9',
  ],
  [
    'NAME="Amazon Linux"; ID="amzn"; VERSION_ID="2"; PRETTY_NAME="Amazon Linux 2"',
    'Amazon RedHat 2 Amazon Linux-2 Amazon Linux 2',
  ],
  [
    'NAME="openSUSE Leap"; ID="opensuse-leap"; VERSION_ID="15.5"; PRETTY_NAME="openSUSE Leap 15.5"',
    'SUSE Suse 15.5 Leap-15 openSUSE Leap 15.5',
  ],
  [
    'NAME="Arch Linux"; PRETTY_NAME="Arch Linux"; ID=arch; BUILD_ID=rolling',
    'Arch Arch rolling Arch Linux-rolling Arch Linux',
  ],
  [
    'NAME="Alpine Linux"; ID=alpine; VERSION_ID=3.19.1; PRETTY_NAME="Alpine Linux v3.19"',
    'Alpine Alpine 3.19.1 Alpine Linux-3 Alpine Linux v3.19',
  ],
  [
    'NAME=\'Shop Linux\'\r; ID=shop\r; ID_LIKE="odd ubuntu"\r; VERSION_ID=2\r; VERSION_CODENAME=till',
    'Shop Debian 2 Shop Linux-2 till',
  ],
])('%s', (osRelease, expected) => {
  const { os, os_family, osrelease, osfinger, oscodename } = grainsOf(osRelease);
  expect([os, os_family, osrelease, osfinger, oscodename].join(' ')).toBe(expected);
});

test("CentOS 7's minor release comes from its own file", () => {
  const centos = { '/etc/centos-release': 'CentOS Linux release 7.9.2009 (Core)' };
  const grains = grainsOf('NAME="CentOS Linux"; ID="centos"; VERSION_ID="7"', centos);
  expect([[...grains.osrelease_info], grains.osmajorrelease, grains.osarch]).toEqual([[7, 9, 2009], 7, 'x86_64']);
});

test('a system that says nothing still has an os', () => {
  expect(grainsOf('')).toMatchObject({ os: 'Linux', os_family: 'Linux', osrelease: '', osmajorrelease: undefined });
});

test("Fedora's empty codename stays empty, and Debian testing has no release to finger", () => {
  expect(grainsOf('ID=fedora; VERSION="40 (Server Edition)"; VERSION_CODENAME=""').oscodename).toBe('');
  expect(grainsOf('ID=debian; VERSION_CODENAME=trixie').osfinger).toBeUndefined();
});
