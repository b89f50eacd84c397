import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './index.ts';

const MAIN = '/etc/logrotate.conf';
const SHOP = '/etc/logrotate.d/shop';
const block = (...lines) => `# Ours\n/log/a\n"/log/b c"\n{\n${lines.map((line) => `\t${line}\n`).join('')}}\n`;
const SCRIPT = ['postrotate', 'for f in x; do { rotate 9; }; done', 'endscript'];
const MACHINE = {
  [MAIN]: 'weekly\r\nrotate 4\r\ninclude /etc/logrotate.d\r\n',
  [SHOP]: block('rotate=3', ...SCRIPT),
  [`${SHOP}.dpkg-old`]: block('rotate 1'),
};
const set = (key, value, setting?) => ({ name: 'it', key, value, setting });

testPlans(states.set, [
  ['leaves a right value alone', set('/log/b c', 'rotate', '3'), MACHINE, []],
  [
    'changes one line, and 0 is a value',
    set('/log/a', 'rotate', 0),
    MACHINE,
    [`${SHOP}: ${block('rotate 0', ...SCRIPT)}`],
  ],
  [
    'adds to a block',
    set('/log/a', 'compress', true),
    MACHINE,
    [`${SHOP}: ${block('rotate=3', ...SCRIPT, 'compress')}`],
  ],
  ['removes a whole script', set('/log/a', 'postrotate', false), MACHINE, [`${SHOP}: ${block('rotate=3')}`]],
  ['replaces a period', set('daily', true), MACHINE, [`${MAIN}: ${MACHINE[MAIN].replace('weekly', 'daily')}`]],
  ['puts a new global first', set('su', 'root adm'), MACHINE, [`${MAIN}: su root adm\r\n${MACHINE[MAIN]}`]],
  ['makes a block', set('/log/z', 'rotate', 2), { [MAIN]: '' }, [`${MAIN}: /log/z {\n    rotate 2\n}\n`]],
]);
