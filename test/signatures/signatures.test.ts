// A folder holds the tables of one subject.
// Each line of a table is a name and Salt's arguments for it, so that a call which was written for Salt means the same:
//
//   NAME FIRST SECOND * | OTHER OTHER    by position; `*` takes any more; after `|`, those that can only be named
//   NAME -                               Salt has no such name
//
// They are those of Salt 3006 and 3008 together. Where the two differ in order, it is that of 3006, and for `pkg` that
// of apt. A file state's `require` and `saltenv` are left out, since they are the engine's.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SECRET_NAME, shownCalls } from '../../packages/fleet/master/src/audit/arguments.ts';
import { definitionsOf } from '../../scripts/reference/pages.mjs';

function tableOf(kind) {
  const lines = readdirSync(import.meta.dirname)
    .map((subject) => join(import.meta.dirname, subject, `${kind}.txt`))
    .filter(existsSync)
    .flatMap((path) => readFileSync(path, 'utf8').trim().split(/\r?\n/));
  return new Map(
    lines.map((line) => {
      const [[name, ...positional], named = []] = line.split(' | ').map((part) => part.split(' '));
      return [name, { positional, named }];
    }),
  );
}

function differences({ positional, named }, { args, rest, keywords, onWatch }) {
  if (positional[0] === '-') return [];
  const names = Object.keys(args.shape).filter((name) => name !== keywords);
  const order = names.map((name) => (name === rest ? '*' : name)).slice(0, positional.length);
  const lacking = named.filter((name) => !names.includes(name) && !onWatch?.args.shape[name]);
  return [
    ...(order.join() === positional.join() ? [] : [`begins with (${order.join(' ')}), not (${positional.join(' ')})`]),
    ...lacking.map((name) => `lacks ${name}`),
  ];
}

describe.each(['functions', 'states', 'runners', 'wheel'])('%s', async (kind) => {
  const table = tableOf(kind);
  const ours = new Map(
    [...(await definitionsOf(kind))].flatMap(([module, all]) => all.map(([name, one]) => [`${module}.${name}`, one])),
  );

  test('are all in the table', () => {
    expect([...ours.keys()].sort()).toEqual([...table.keys()].sort());
  });

  test("take Salt's arguments, in Salt's order", () => {
    const faults = [...ours].flatMap(([name, definition]) =>
      table.has(name) ? differences(table.get(name), definition).map((fault) => `${name} ${fault}`) : [],
    );
    expect(faults).toEqual([]);
  });

  if (kind === 'states') return;

  test('have no secret at a position that the audit log shows', () => {
    const harmless = [
      'disk.blkid token',
      'docker.port private_port',
      'ssh.host_keys private',
      'pillar.filter_by pillar',
    ];
    const leaks = [...ours].flatMap(([fun, { args, rest, keywords }]) => {
      const names = Object.keys(args.shape).filter((name) => name !== keywords);
      const positional = names.slice(0, names.includes(rest) ? names.indexOf(rest) : undefined);
      const [{ arg }] = shownCalls([{ fun, args: positional, kwargs: new Map() }], 32_768);
      return arg.filter((name) => SECRET_NAME.test(name)).map((name) => `${fun} ${name}`);
    });
    expect(leaks.filter((leak) => !harmless.includes(leak))).toEqual([]);
  });
});
