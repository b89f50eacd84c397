import { expect, test } from 'vitest';
import { planOf, testPlans } from '../../../../../test/support/plans.ts';
import { switchStates } from './switches.ts';

const { enabled, disabled } = switchStates('module');
const SUSE = { grains: { os_family: 'Suse' }, 'a2enmod -l': 'alias rewrite\n' };
const CGID = { '/etc/apache2/mods-enabled/cgid.load': '' };

testPlans(enabled, [
  ["finds the last module of SUSE's list", { name: 'rewrite.load' }, SUSE, []],
  ['enables one on SUSE', { name: 'ssl' }, SUSE, ['$ a2enmod ssl']],
  ['takes cgid for cgi', { name: 'cgi' }, CGID, []],
]);

testPlans(disabled, [['disables cgid for cgi', { name: 'cgi' }, CGID, ['$ a2dismod cgid']]]);

test.each(['-f', '*', '../x', 'a b'])('%s is no name', (name) => expect(planOf(enabled, { name })).rejects.toThrow());
