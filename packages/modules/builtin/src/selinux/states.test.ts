import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './states.ts';

const [ENFORCE, CONFIG] = ['/sys/fs/selinux/enforce', '/etc/selinux/config'];
const config = (mode) => `# SELINUX= takes three values\nSELINUX=${mode}\nSELINUXTYPE=targeted\n`;
const running = (enforce, mode) => ({ [ENFORCE]: enforce, [CONFIG]: config(mode) });
const written = (mode) => `${CONFIG}: ${config(mode)}`;

describe('mode', () =>
  testPlans(states.mode, [
    ['sets both', { name: 'enforcing' }, running('0', 'permissive'), ['$ setenforce 1', written('enforcing')]],
    ['takes any letter case', { name: 'enforcing' }, running('1', 'Enforcing'), []],
    ['sees to the next boot', { name: 'permissive' }, running('0', 'enforcing'), [written('permissive')]],
    ['settles until a reboot turns it off', { name: 'disabled' }, running('0', 'disabled'), [], { fails: false }],
    ['fails until a reboot turns it on', { name: 'enforcing' }, { [CONFIG]: config('enforcing') }, [], { fails: true }],
    ['is content without SELinux', { name: 'disabled' }, {}, [], { fails: false }],
  ]));

describe('boolean', () => {
  const machine = {
    'semanage boolean --list --noheading': 'mail                           (on   ,  off)  Allow mail\n',
  };
  testPlans(states.boolean, [
    ['leaves a right one', { name: 'mail', value: 'on' }, machine, []],
    ['stores it', { name: 'mail', value: true, persist: true }, machine, ['$ setsebool -P mail=on']],
    ['knows no other', { name: 'web', value: true }, machine, [], { unmet: 'Boolean web is not available' }],
  ]);
});

describe('fcontext_policy_applied', () => {
  const machine = (output) => ({ '/srv/a b': '', 'restorecon -n -v -- /srv/a b': output });
  const changes = [{ '/srv/a b': { old: { sel_type: 'var_t' }, new: { sel_type: 'web_t' } } }];
  const steps = ['$ restorecon -F -v -- /srv/a b'];
  testPlans(states.fcontext_policy_applied, [
    ['leaves right labels', { name: '/srv/a b' }, machine(''), []],
    [
      'relabels',
      { name: '/srv/a b' },
      machine('Would relabel /srv/a b from u:r:var_t:s0 to u:r:web_t:s0\n'),
      steps,
      { changes },
    ],
    [
      'reads an older restorecon',
      { name: '/srv/a b' },
      machine('restorecon reset /srv/a b context u:r:var_t:s0->u:r:web_t:s0\n'),
      steps,
      { changes },
    ],
  ]);
});
