import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './states.ts';

const IPTABLES = 'iptables --wait -t filter';
const MACHINE = {
  [`${IPTABLES} -C INPUT --jump DROP`]: { status: 1 },
  [`${IPTABLES} -C INPUT --jump WEB`]: '',
  [`${IPTABLES} -S INPUT`]: '-P INPUT ACCEPT\n-A INPUT -j WEB\n',
  'iptables-save': 'RULES',
};
const rule = (jump, more) => ({ name: 'x', chain: 'INPUT', options: { jump }, ...more });
const SAVING = ['folders /etc', '/etc/rules: RULES'];

describe('append', () =>
  testPlans(states.append, [
    [
      'adds a rule and saves',
      rule('DROP', { save: '/etc/rules' }),
      MACHINE,
      [`$ ${IPTABLES} -A INPUT --jump DROP`, ...SAVING],
    ],
    ['leaves one that is there', rule('WEB'), MACHINE, []],
    ['but saves it', rule('WEB', { save: '/etc/rules' }), MACHINE, SAVING, { changes: [] }],
  ]));

describe('insert', () =>
  testPlans(states.insert, [
    ['counts from the end', rule('DROP', { position: -1 }), MACHINE, [`$ ${IPTABLES} -I INPUT 2 --jump DROP`]],
  ]));

describe('set_policy', () =>
  testPlans(states.set_policy, [
    ['sets another policy', { name: 'x', chain: 'INPUT', policy: 'DROP' }, MACHINE, [`$ ${IPTABLES} -P INPUT DROP`]],
  ]));
