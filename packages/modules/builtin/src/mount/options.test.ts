import { expect, test } from 'vitest';
import { splitOptions } from './fstab.ts';
import { remountOptions, staleOptions } from './options.ts';

const mountOf = (fstype: string, opts: string) => ({ device: 'x', fstype, opts: splitOptions(opts) });

test.each([
  ['ext4', 'rw,nosuid,noexec', 'defaults', 'noexec', 'noexec'],
  ['ext4', 'rw,noexec', 'noexec,exec', 'noexec,exec', 'exec'],
  ['ext4', 'rw,nosuid,nodev,noexec', 'user,nofail,x-systemd.automount', 'user', ''],
  ['ext4', 'rw,commit=5', 'commit=60', 'commit=60', 'commit=60'],
  ['ext4', 'rw,discard', 'defaults', 'discard', 'discard'],
  ['tmpfs', 'rw,size=1024k,mode=755', 'size=1M,mode=0755', 'size=1m', ''],
  ['proc', 'rw,hidepid=invisible', 'hidepid=2', 'hidepid=2', ''],
  ['btrfs', 'rw,compress=lzo', 'compress=zstd', 'compress=lzo', 'compress=zstd'],
  ['nfs4', 'rw,vers=4.2,rsize=65536', 'vers=4,rsize=1048576', 'vers=4,rsize=1048576', ''],
  ['autofs', 'rw', 'ro', 'rw', ''],
])('%s listed as %s and wanted as %s, after %s, has the stale options %j', (fstype, listed, wanted, before, stale) => {
  expect(staleOptions(splitOptions(wanted), mountOf(fstype, listed), splitOptions(before)).join()).toBe(stale);
});

test('a remount keeps the switches that were not taken out', () => {
  const mount = mountOf('ext4', 'rw,nosuid,noexec,nodiratime');
  expect(remountOptions(['ro'], mount, ['noexec', 'nodiratime']).join()).toBe('nosuid,exec,diratime,ro,relatime');
});

test('a comma in a value does not end the option', () => {
  expect(splitOptions('context="a,b",pass=c,,d,ro')).toEqual(['context="a,b"', 'pass=c,,d', 'ro']);
});
