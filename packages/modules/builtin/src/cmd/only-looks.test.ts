import { expect, test } from 'vitest';
import { onlyLooks } from './only-looks.ts';

test.each([
  'test -e /srv/ready',
  '[ -d /srv ] && ls /srv/*.conf >/dev/null 2>&1\n',
  `grep -v "^#" /etc/pam.d/sshd | /bin/grep -q 'a; b$' || false`,
])('%j only looks', (line) => expect(onlyLooks(line)).toBe(true));

test.each([
  '',
  'systemctl start shop',
  'test -e /a || touch /a',
  'test -e /a; rm /a',
  'test -e /a\nrm /a',
  'test -e /a & rm /a',
  'test -e /a |',
  'cat /a >/b',
  'cat /a >/dev/null.old',
  'grep "$(reboot)" /a',
  'grep `reboot` /a',
  'grep x <(reboot)',
  "test -v 'a[$(reboot)]'",
  'PATH=/tmp grep x /a',
  '/opt/bin/grep x /a',
  'grepper x',
  "ls 'open",
])('%j may change something', (line) => expect(onlyLooks(line)).toBe(false));
