import { type JobReturn, MAX_MESSAGE_BYTES } from '@saltern/bus';
import type { MasterSettings } from '@saltern/config';
import { mapping, UserError } from '@saltern/values';
import type { RosterHost } from '../roster/host.ts';
import { causeIn, SSH_FAILED, withoutNoise } from './causes.ts';
import { appended, Ssh } from './ssh.ts';

const SSH_FAILURE_STATUS = 255;

/** In any language, as in `[sudo] password for kim: `, and sudo-rs's `[sudo: authenticate] Password: `. */
const SUDO_PROMPT = /\[sudo[\]:][^\n]{1,200}[:：]\s?$/;

/** On a terminal, a sudo in the command would wait for ever. It has turned the echo off by the time that it asks. */
function answerSudo(ssh: Ssh, { passwd }: RosterHost): void {
  let printed = '';
  ssh.process.stdout.on('data', (chunk: Buffer) => {
    printed = appended(printed, chunk.toString());
    if (printed.endsWith('\n') || !SUDO_PROMPT.test(printed)) return;
    if (!passwd) ssh.kill('sudo asks for a password. Give it with --askpass');
    else if (/^\s*Sorry, try again/.test(printed)) ssh.kill('sudo does not accept the password');
    else ssh.process.stdin.write(`${passwd}\n`);
    printed = '';
  });
}

/** Hands a line to the login shell, as `ssh HOST COMMAND` does. */
export async function runRaw(host: RosterHost, settings: MasterSettings, command: string): Promise<JobReturn> {
  const ssh = new Ssh(host, settings, command);
  let bytes = 0;
  const [out, errors] = [ssh.process.stdout, ssh.process.stderr].map((stream) => {
    const chunks: Buffer[] = [];
    stream.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= MAX_MESSAGE_BYTES) chunks.push(chunk);
      else ssh.kill(`The command printed more than ${MAX_MESSAGE_BYTES / 2 ** 20} MiB`);
    });
    return () => Buffer.concat(chunks).toString();
  }) as [() => string, () => string];
  if (host.tty) answerSudo(ssh, host);
  else ssh.process.stdin.end();
  const retcode = await ssh.ended;
  const [stdout, stderr] = [out(), withoutNoise(errors())];
  if (ssh.killedFor) throw new UserError(ssh.killedFor);
  if (retcode === SSH_FAILURE_STATUS && !stdout && SSH_FAILED.test(stderr)) throw new UserError(causeIn(stderr, host));
  return { value: mapping({ retcode, stderr, stdout }), retcode };
}
