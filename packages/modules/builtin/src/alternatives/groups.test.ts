import { expect, test } from 'vitest';
import { parseGroup } from './groups.ts';

test("Red Hat's listing is read, with a family and with followers", () => {
  const display = [
    'tool - status is manual.',
    ' link currently points to /opt/2/tool',
    '/opt/1/tool - family tool-1.x86_64 priority 100',
    ' follower tool.1: /opt/1/tool.1',
    '/opt/2/tool - priority -5',
    ' slave tool.1: (null)',
    "Current `best' version is /opt/1/tool.",
  ];
  expect(parseGroup(display.join('\n'))).toEqual({
    auto: false,
    current: '/opt/2/tool',
    priorities: new Map([
      ['/opt/1/tool', 100],
      ['/opt/2/tool', -5],
    ]),
    followers: new Map([
      ['/opt/1/tool', [{ name: 'tool.1', path: '/opt/1/tool.1' }]],
      ['/opt/2/tool', []],
    ]),
  });
});
