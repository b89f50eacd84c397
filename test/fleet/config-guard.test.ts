import { chmodSync, existsSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFleet } from '../support/fleet.ts';

test('a job that leaves a config which does not load fails, and the files are put back', async () => {
  const files = { 'a/minion.d/kept.conf': '\ufeffsize: small\r\n', 'elsewhere.conf': 'tier: one\n' };
  const fleet = await scratchFleet({ files, minions: ['a'] });
  const at = (name) => join(fleet.root, 'a', name);
  symlinkSync(join(fleet.root, 'elsewhere.conf'), at('minion.d/linked.conf'));
  chmodSync(at('minion.d/kept.conf'), 0o640);
  const names = ['minion', 'minion.d/kept.conf', 'minion.d/linked.conf'];
  const looks = () =>
    names.map((name) => [readFileSync(at(name)), statSync(at(name)).mode, lstatSync(at(name)).isFile()]);
  const before = looks();
  const shell = (line) => fleet.run('salt', '--out=json', 'a', 'cmd.run', `cd ${at('')}; ${line}; echo done`);

  for (const [line, cause] of [
    ["echo 'master: [' >>minion", /minion:\d+/],
    ["echo 'bus_port: many' >minion.d/new.conf; rm minion.d/kept.conf", /new\.conf:1.*bus_port/],
    ["echo 'id: a b' >minion.d/linked.conf", /cannot be a minion's id/],
    ["echo 'user: nobody-here' >minion.d/kept.conf; chmod 600 minion.d/kept.conf", /no user 'nobody-here'/],
  ]) {
    const { status, stdout } = await shell(line);
    expect([status, JSON.parse(stdout).a]).toEqual([1, expect.stringMatching(/^done\nThe minion's config no longer/)]);
    expect(stdout).toMatch(cause);
    expect([looks(), existsSync(at('minion.d/new.conf'))]).toEqual([before, false]);
  }

  fleet.write({ 'salt/push.sls': `${at('minion.d/new.conf')}:\n  file.managed: [{contents: 'a: ['}]\n` });
  const pushed = await fleet.run('salt-call', '-c', at(''), '--out=json', 'state.apply', 'push');
  const results = Object.values(JSON.parse(pushed.stdout).local);
  expect([pushed.status, results.map(({ result }) => result)]).toEqual([1, [true, false]]);
  const aside = /What it left is in (.*)\.$/.exec(results[1].comment)[1];
  expect(readFileSync(join(aside, at('minion.d/new.conf')), 'utf8')).toBe('a: [\n');

  const unkept = await shell(`rm -r ${aside}; touch ${aside}; echo 'master: [' >>minion`);
  expect([unkept.stdout, looks()]).toEqual([expect.stringContaining('could not be kept'), before]);

  expect((await shell("echo 'size: large' >minion.d/kept.conf")).status).toBe(0);
  expect(readFileSync(at('minion.d/kept.conf'), 'utf8')).toBe('size: large\n');

  // Two jobs mend what was broken by hand.
  fleet.write({ 'a/minion.d/one.conf': 'bus_port: many', 'a/minion.d/two.conf': 'auth_timeout: long' });
  for (const name of ['one', 'two']) expect((await shell(`rm minion.d/${name}.conf`)).status).toBe(0);
});
