import { mapping } from '@saltern/values';
import { expect, test } from 'vitest';
import { cellOf } from './cells.ts';

test.each([
  ['ipv4', '192.168.1.5, 172.17.0.1, 127.0.0.1'],
  ['ipv6', '2001:db8::5, ::1, fe80::1'],
  ['roles', '127.a, web'],
  ['absent', null],
])('the cell of %s begins with what tells most', (path, text) => {
  const grains = mapping({
    ipv4: ['127.0.0.1', '172.17.0.1', '192.168.1.5'],
    ipv6: ['::1', '2001:db8::5', 'fe80::1'],
    ip_interfaces: { docker0: ['172.17.0.1'], eth0: ['192.168.1.5'] },
    roles: ['127.a', 'web'],
  });
  expect(cellOf(grains, path)).toBe(text);
});
