import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { isAlive, markOf } from '@saltern/disk';
import { build } from 'rolldown';
import { afterAll, expect, test, vi } from 'vitest';
import { operand, runOrFail } from '../checked-commands.ts';
import { OUTPUT_LIMIT_BYTES } from '../commands.ts';
import { shellCall } from '../shell.ts';
import { localCommands as commands } from './commands.ts';
import { runningProcessGroups, watchProcessGroups } from './process-groups.ts';

const folder = mkdtempSync(`${tmpdir()}/saltern-commands-`);
afterAll(() => rmSync(folder, { recursive: true }));

const sh = (script: string, options = {}) => commands.run(['sh', '-c', script], options);
const hasEnded = (pid: number) => vi.waitFor(() => expect(isAlive(markOf(pid))).toBe(false), 10_000);

test('arguments reach a program as they are', async () => {
  const words = ['$(id)', '; true', '*', "it's", ''];
  expect((await commands.run(['printf', '[%s]', ...words])).stdout).toBe(words.map((word) => `[${word}]`).join(''));
});

test('a status, a signal and both outputs are told apart', async () => {
  expect(await sh('echo out; echo err >&2; exit 3')).toMatchObject({ status: 3, stdout: 'out\n', stderr: 'err\n' });
  expect(await sh('kill -TERM $$')).toMatchObject({ status: -15, timedOut: false });
});

test('merged output keeps its order, and the standard streams can be opened by name', async () => {
  const script = 'echo 1; echo 2 >/dev/stderr; cat /dev/stdin >/dev/stdout';
  expect((await sh(script, { mergeOutput: true, stdin: '3' })).stdout).toBe('1\n2\n3');
});

test('input that a command never reads is no error', async () => {
  expect((await sh('true', { stdin: Buffer.alloc(1 << 20) })).status).toBe(0);
});

test("the locale is C, and a command's umask and variables are its own", async () => {
  const before = process.umask();
  const { stdout } = await sh('echo $LC_ALL $(umask) $A ${HOME-none}', {
    umask: 0o77,
    env: { A: 'b', HOME: undefined },
  });
  expect([stdout, process.umask()]).toEqual(['C 0077 b none\n', before]);
});

test('latin1 gives output byte for byte', async () => {
  expect((await sh('printf "\\200\\351"', { encoding: 'latin1' })).stdout).toBe('\x80\xe9');
});

test.each([
  ['cp850', '\\202', 'é'],
  ['latin_1', '\\200\\351', '\x80é'],
  ['iso8859_15', '\\244', '€'],
  ['utf_16_le', 'a\\0', 'a'],
  ['utf-8-sig', '\\357\\273\\277a', 'a'],
  ['mac_roman', '\\216', 'é'],
  ['shift_jis', '\\202\\240', 'あ'],
])('output in %s is decoded', async (encoding, bytes, text) => {
  expect((await sh(`printf '${bytes}'`, { encoding })).stdout).toBe(text);
});

test.each(['/bin/sh', '/bin/bash'])('a secret line for %s is no argument, and keeps its input', async (shell) => {
  const line = `cat; ls /proc/$$/fd/3 2>/dev/null; grep -c 'plum[-]jam' /proc/$$/cmdline; echo plum-jam; exit 4`;
  const { argv, privateInput } = shellCall(commands, shell, line, true);
  const result = await commands.run(argv, { privateInput, stdin: 'in\n' });
  expect(result).toMatchObject({ status: 4, stdout: 'in\n0\nplum-jam\n' });
});

test('a timeout ends what the command started, too', async () => {
  const result = await sh('sleep 600 & echo $!; wait', { timeoutMs: 500 });
  expect(result.timedOut).toBe(true);
  await hasEnded(Number(result.stdout));
});

test('a daemon that holds the output neither hangs the command nor dies of writing to it', async () => {
  const [go, done] = [`${folder}/go`, `${folder}/done`];
  const result = await sh(`(until [ -e ${go} ]; do sleep 0.05; done; echo late; touch ${done}) & echo early`);
  expect(result).toMatchObject({ status: 0, stdout: 'early\n' });
  writeFileSync(go, '');
  await vi.waitFor(() => expect(existsSync(done)).toBe(true), 10_000);
});

test('output past the limit loses its middle, which a query refuses', async () => {
  const argv = ['sh', '-c', `echo first; head -c ${OUTPUT_LIMIT_BYTES} /dev/zero; echo last`];
  const { status, truncated, stdout } = await commands.run(argv);
  expect([status, truncated, stdout.replaceAll('\0', '')]).toEqual([
    0,
    true,
    'first\n\n[The output was too long, and its middle was dropped]\nlast\n',
  ]);
  await expect(commands.query(argv)).rejects.toThrow('printed more than 32 MiB');
});

test('no descriptor is left open, whether a command starts or not', async () => {
  writeFileSync(`${folder}/orphan`, '#!/no/such/interpreter\n', { mode: 0o755 });
  // Pipes are made in batches, of 64 in the end, and so many do these rounds take.
  const openAfterRounds = async () => {
    for (let round = 0; round < 16; round++) {
      await sh('true', { stdin: 'x' });
      await expect(commands.run([`${folder}/orphan`])).rejects.toThrow('the interpreter on its #! line is missing');
    }
    return readdirSync('/proc/self/fd').length;
  };
  const before = await openAfterRounds();
  expect(await openAfterRounds()).toBeLessThan(before + 16);
});

test('the running process groups are announced', async () => {
  const seen: (readonly number[])[] = [];
  const stop = watchProcessGroups((groups) => seen.push(groups));
  const { pid } = await sh('true');
  stop();
  expect([seen, runningProcessGroups()]).toEqual([[[pid], []], []]);
});

test.each(['SIGTERM', 'SIGINT'] as const)(
  '%s to the job ends a command that ignores it',
  async (signal) => {
    const [job, pidFile] = [`${folder}/job.cjs`, `${folder}/${signal}`];
    const script = `trap "" TERM INT; sleep 600 & echo $! >${pidFile}; wait`;
    const contents = `import { localCommands } from '${import.meta.dirname}/commands.ts'; localCommands.run(['sh', '-c', '${script}']);`;
    writeFileSync(`${folder}/job.mjs`, contents);
    await build({
      input: `${folder}/job.mjs`,
      platform: 'node',
      output: { file: job, format: 'cjs', codeSplitting: false },
    });
    const child = spawn(process.execPath, [job]);
    await vi.waitFor(() => expect(readFileSync(pidFile, 'utf8')).toMatch(/\n/), 20_000);
    child.kill(signal);
    expect(await once(child, 'exit')).toEqual([null, signal]);
    await hasEnded(Number(readFileSync(pidFile, 'utf8')));
  },
  30_000,
);

test('our own user keeps the environment', async () => {
  const user = execFileSync('id', ['-un'], { encoding: 'utf8' }).trim();
  expect((await sh('echo $VITEST', { user })).stdout).toBe('true\n');
});

test.each<[string[], object, string]>([
  [['no-such-program'], {}, "The program 'no-such-program' is not installed"],
  [[], {}, 'The command is empty'],
  [['echo', 'a\0b'], {}, 'holds a null byte'],
  [['true'], { user: 'no-such-user' }, "User 'no-such-user' is not available"],
  [['true'], { group: 'no-such-group' }, "Group 'no-such-group' is not available"],
  [['true'], { cwd: '/no/such/folder' }, "Specified cwd '/no/such/folder'"],
  [['sh', '-c', 'echo sorry >&2; exit 2'], { failure: 'Failed to try' }, 'Failed to try: sorry'],
  [['true'], { encoding: 'klingon' }, 'Unknown encoding: klingon'],
  [['false'], {}, 'false failed: exit status 1'],
])('%j with %j fails with its cause', async (argv, options, message) => {
  await expect(runOrFail(commands, argv, options)).rejects.toThrow(message);
});

test('a name that starts with a dash is no operand', () => {
  expect(() => operand('--help')).toThrow("starts with '-'");
});

test('a test of one file gets the status that the shell would give, and starts none where that is sure', async () => {
  const setUp =
    'mkdir t; cd t; mkdir dir; : >empty; echo x >full; ln -s full link; ln -s gone dangling; ln -s loop loop';
  execFileSync('sh', ['-c', setUp], { cwd: folder });
  const names = ['dir', 'dir/', 'empty', 'full', 'full/', 'full/x', 'link', 'link/', 'dangling', 'loop', 'gone'];
  const lines = names.flatMap((name) =>
    [...'efdsLh'].flatMap((kind) => [`test -${kind} ${folder}/t/${name}`, `[ ! -${kind} "${folder}/t/${name}" ]`]),
  );
  const ask = (line, env) =>
    commands.run(['/bin/bash', '-c', line], { needsOnlyStatus: true, env: { SSH_CLIENT: undefined, ...env } });
  let statuses = '';
  for (const line of lines) statuses += `${(await ask(line)).status}\n`;
  for (const shell of ['bash', 'dash'])
    expect(statuses).toBe(execFileSync(shell, ['-c', lines.map((line) => `${line}; echo $?`).join('\n')]).toString());

  expect((await ask('test -d /')).pid).toBe(0);
  expect((await ask('test -d /', { 'BASH_FUNC_test%%': '() { return 7; }' })).status).toBe(7);
  expect((await ask('test -d / && exit 3')).status).toBe(3);
  expect((await ask('test -e /proc/self/fd/0')).pid).toBeGreaterThan(0);
  const limited = { needsOnlyStatus: true, timeoutMs: 60_000, cleanEnv: true };
  expect((await commands.run(['/bin/sh', '-c', 'test -d /'], limited)).pid).toBeGreaterThan(0);
});
