import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { identityFrom, loadIdentity, openTokens, seal } from './index.ts';

const identity = identityFrom(Buffer.alloc(64, 7));
const open = (text, own = identity) => openTokens(own, text, () => {});

test('a token opens to its text, whatever stands around it', () => {
  const around = fc.stringMatching(/^[\w =-]*$/);
  const property = fc.property(fc.string({ unit: 'grapheme' }), around, around, (secret, before, after) => {
    const token = seal(identity.publicKey, secret);
    expect(token).toMatch(/^sealed:v1:[\w-]+$/);
    expect(open(before + token + after + token)).toBe(before + secret + after + secret);
  });
  fc.assert(property, { seed: 5 });
});

test('every change to a token is noticed, and no other key opens it', () => {
  const token = seal(identity.publicKey, 'hunter2');
  expect(() => open(token, identityFrom())).toThrow('Cannot open a sealed value');
  for (let at = 'sealed:v1:'.length; at < token.length; at++) {
    for (const other of ['A', 'B', '-'].filter((character) => character !== token[at])) {
      expect(() => open(token.slice(0, at) + other + token.slice(at + 1))).toThrow('Cannot open a sealed value');
    }
    if (at > 'sealed:v1:'.length) expect(() => open(token.slice(0, at))).toThrow('Cannot open a sealed value');
  }
});

test('opened text is not searched again, and the prefix alone is plain text', () => {
  const inner = seal(identity.publicKey, 'inner');
  expect(open(`${seal(identity.publicKey, inner)} sealed:v1: x`)).toBe(`${inner} sealed:v1: x`);
});

test('an identity is made once, privately, and a damaged or newer one is never replaced', () => {
  const folder = join(scratchFolder(), 'pki');
  const file = join(folder, 'saltern-minion.key');
  expect(loadIdentity(folder).publicKey).toBe(loadIdentity(folder).publicKey);
  expect([statSync(folder).mode & 0o777, statSync(file).mode & 0o777]).toEqual([0o700, 0o600]);
  writeFileSync(file, 'saltern-key:v1:short');
  expect(() => loadIdentity(folder)).toThrow('damaged');
  writeFileSync(file, 'saltern-key:v2:other');
  expect(() => loadIdentity(folder)).toThrow('newer release');
});

test('a token of format 1 opens', () => {
  expect(open('sealed:v1:AAAAAABOcoW4zilE1SgaD90ijh84rFkasiup6n_y_1nWvBWRgDLQH--NK5N5NRRfxzcsh_30G6t_fXrIyHB9UA')).toBe(
    'größe 42',
  );
});
