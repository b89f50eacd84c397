/** @module-tag python3 */
import { join } from 'node:path';
import { isAlive, markOf } from '@saltern/disk';
import { expect, test } from 'vitest';
import { eventually, scratchFleet } from '../support/fleet.ts';
import { syncedMinion } from './scratch-python.ts';

const MODULE = `import os, re, signal, subprocess, sys, time
def pid(): return os.getpid()
def run(code):
  exec(code)
  return "done"
def stuck(path):
  with open(path, "w") as file: file.write("%d %d" % (os.getpid(), subprocess.Popen(["sleep", "600"]).pid))
  re.match("(a+)+b", "a" * 99)
`;

const hasEnded = (pid) => eventually(() => !isAlive(markOf(Number(pid))), `process ${pid} to end`);

test('output, a fork or an exception costs the process nothing', async () => {
  const { call, run } = await syncedMinion({ '_modules/own.py': MODULE });
  const pid = await call('own.pid');
  for (const code of [
    'print("[]" * 99999); sys.stdout.buffer.write(b"\\xff"); os.write(1, b"x\\n"); os.write(2, b"x\\n")',
    'os.system("echo x; echo x >&2; echo x >&3; cat")',
    'os.fork()',
    'sys.stdout.close()',
  ]) {
    expect(await call('own.run', code)).toBe('done');
  }
  expect((await run('own.run', 'sys.exit(3)')).value).toBe('_modules/own.py:4: SystemExit: 3');
  expect((await run('own.run', 'a = []; a.append(a); __salt__["test.arg"](a)')).value).toContain('RecursionError');
  expect(await call('own.pid')).toBe(pid);
});

test('a crash fails its call, and the next gets a new process', async () => {
  const { call, run } = await syncedMinion({ '_modules/own.py': MODULE });
  for (const [code, message] of [
    ['os._exit(7)', 'Python exited with status 7'],
    ['os.kill(os.getpid(), signal.SIGKILL)', 'Python was ended by SIGKILL'],
    [
      'import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); os.abort()',
      '_modules/own.py:4: Python was ended by SIGABRT',
    ],
    ['os.write(3, b"noise\\n")', "Python wrote to descriptor 3, which is Saltern's"],
  ]) {
    const pid = await call('own.pid');
    expect((await run('own.run', code)).value).toContain(message);
    expect(await call('own.pid')).not.toBe(pid);
  }
});

test('a hang is ended with what it started, and time in our functions does not count', async () => {
  const { root, call, run } = await syncedMinion({ '_modules/own.py': MODULE }, { python_timeout: 3 });
  const [hung, waited] = await Promise.all([
    run('own.stuck', join(root, 'pids')),
    run('own.run', '__salt__["test.sleep"](4)'),
  ]);
  expect(hung.value).toBe("_modules/own.py:8: Python was stopped after 3 seconds, the limit of 'python_timeout'");
  expect(waited.value).toBe('done');
  for (const pid of (await call('file.read', join(root, 'pids'))).split(' ')) await hasEnded(pid);
});

test('parallel states run side by side, and the crash of one spares the other', async () => {
  const { call } = await syncedMinion({
    '_states/own.py': `import os, time
def meet(name, other):
  open("ROOT/" + name, "w").close()
  while not os.path.exists("ROOT/" + other): time.sleep(0.01)
  if name == "a": os._exit(1)
  return {"name": name, "result": True, "changes": {}, "comment": "met"}
`,
    'web.sls': 'a: {own.meet: [other: b, parallel: true]}\nb: {own.meet: [other: a, parallel: true]}',
  });
  const results = Object.values(await call('state.apply', 'web'));
  expect(results.map(({ comment }) => comment)).toEqual(['Python exited with status 1', 'met']);
});

test('stuck Python stalls no daemon, and goes with its job when that is killed', async () => {
  const files = {
    'salt/_modules/own.py': MODULE,
    'salt/_grains/own.py': 'import os\ndef a(): os._exit(1)\ndef b(): return {"branch": "north"}\n',
    'pillar/top.sls': "base: {'*': [own]}",
    'pillar/own.sls':
      '#!py\ndef run():\n  __context__["n"] = __context__.get("n", 0) + 1\n  return dict(__context__)\n',
  };
  const fleet = await scratchFleet({ files, minions: ['web1'] });
  await fleet.ask('web1', 'saltutil.sync_all');
  const jid = await fleet.submit('web1', 'own.stuck', join(fleet.root, 'pids'));
  const pids = (await eventually(() => fleet.read('pids'))).split(' ');
  expect(await fleet.ask('-G', 'branch:north', 'pillar.items')).toEqual({ web1: { n: 1 } });
  await fleet.ask('web1', 'saltutil.kill_job', jid);
  for (const pid of pids) await hasEnded(pid);
});
