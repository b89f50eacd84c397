import { parseFunctionArguments } from '@saltern/jobs';
import { mapping } from '@saltern/values';
import { expect, test } from 'vitest';
import { shownCalls } from './arguments.ts';

const shown = (fun, words) => JSON.stringify(shownCalls([{ fun, ...parseFunctionArguments(fun, words) }], 32_768));

test.each([
  ['state.apply', 'kept', 'pillar={"db": "hunter2"}'],
  ['state.single', 'user.present', 'kept', 'password=hunter2'],
  ['secret.seal', 'hunter2'],
  ['shadow.set_password', 'kept', 'hunter2'],
  ['vault.write_secret', 'kept', 'db=hunter2'],
  ['sdb.set', 'sdb://kept', 'value=hunter2'],
  ['pillar_roots.write', 'hunter2', 'kept'],
  ['config.apply', 'kept', 'hunter2'],
  ['cmd.run', 'kept', 'stdin=hunter2', 'env={"A": "hunter2"}'],
  ['cmd.run', 'kept --password hunter2; DB_PASSWORD="a hunter2" b; curl -H "Authorization: Bearer hunter2" c'],
  ['git.clone', '/kept', 'https://kim:hunter2@example.com/a'],
  ['mysql.query', 'kept', "CREATE USER a IDENTIFIED BY 'hunter2'"],
  ['mysql.query', 'kept', "CREATE USER a IDENTIFIED WITH mysql_native_password BY 'hunter2'"],
  ['cmd.run', 'curl -d "{\\"password\\": \\"a hunter2\\"}" kept'],
  ['cmd.run', 'run SECRET_KEY_BASE=hunter2 --api-key hunter2 --password "a\\" hunter2" kept'],
  ['file.append', '/kept', 'a password   = hunter2', "a 'password' => 'hunter2'", 'a "token" : "hunter2"'],
  ['test.arg', 'kept', 'bindpw=hunter2'],
  ['grains.setval', 'kept_password', 'hunter2'],
  ['grains.set', 'key=kept:password', 'val=hunter2'],
  ['salt.cmd', 'grains.setval', 'kept_password', 'hunter2'],
  ['grains.setval', 'role', 'kept'],
  ['grains.set', 'kept', '{"a": [{"api_key": "hunter2"}]}'],
  ['salt.cmd', 'shadow.set_password', 'kept', 'hunter2'],
  ['salt.cmd', 'vault.write_secret', 'kept', 'db=hunter2'],
  ['salt.execute', '*', 'shadow.set_password', '[kept, hunter2]'],
  ['salt.execute', '*', 'shadow.set_password', 'arg=[kept, hunter2]'],
  ['salt.execute', '*', 'state.apply', '[kept, "pillar={a: hunter2}"]'],
  ['salt.execute', '*', 'vault.write_secret', '[kept]', 'kwarg={db: hunter2}'],
  ['schedule.add', 'a', 'function=rabbitmq.add_user', 'job_args=[kept, hunter2]'],
  ['publish.publish', '*', 'shadow.set_password', 'kept,hunter2'],
])('%s %s %s loses its secret, and no more', (fun, ...words) => {
  expect(shown(fun, words)).not.toContain('hunter2');
  if (words.join().includes('kept')) expect(shown(fun, words)).toContain('kept');
});

test('arguments of any size take about their room, and say that they were cut', () => {
  const args = Array.from({ length: 1000 }, () => 'a://'.repeat(5000));
  const kwargs = mapping(Object.fromEntries(args.map((text, index) => [`k${index}`, text])));
  const text = JSON.stringify(shownCalls([{ fun: 'test.arg', args, kwargs }], 1024));
  expect(text.length).toBeLessThan(1200);
  expect(text).toContain('<cut>');
});
