import { mapping } from '@saltern/values';
import { expect, test } from 'vitest';
import { buildRule } from './rule.ts';

test.each([
  [{ proto: 'icmp', jump: 'accept' }, 'meta l4proto icmp accept'],
  [{ proto: 'icmp', 'icmp-type': 'redirect,\necho-reply\n', j: 'DROP' }, 'icmp type { redirect, echo-reply } drop'],
  [{ source: ['192.0.2.1', '192.0.2.2'], jump: 'web' }, 'ip saddr { 192.0.2.1, 192.0.2.2 } jump web'],
  [{ proto: 'tcp', dport: 80, jump: 'redirect', 'to-port': 8080 }, 'tcp dport { 80 } redirect to 8080'],
  [{ if: 'not lo', jump: 'reject', 'reject-with': 'tcp reset' }, 'meta iifname != lo reject with tcp reset'],
  [{ jump: 'log prefix "a; b" drop' }, 'log prefix "a; b" drop'],
])('%j', (options, rule) => expect(buildRule(mapping(options), 'ip')).toBe(rule));

test.each([{ dport: 22 }, { source: '' }, { source: [] }, { if: false }, { match: 'owner' }, { source: '::1 # x' }])(
  'refuses %j, which would widen the rule',
  (options) => expect(() => buildRule(mapping({ ...options, jump: 'accept' }), 'ip')).toThrow(),
);
