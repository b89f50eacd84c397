import { type JobReturn, MAX_MESSAGE_BYTES } from '@saltern/bus';
import type { MasterSettings } from '@saltern/config';
import { mapping, UserError } from '@saltern/values';
import type { RosterHost } from '../roster/host.ts';
import { causeIn, SSH_FAILED, withoutNoise } from './causes.ts';
import { Ssh } from './ssh.ts';

const SSH_FAILURE_STATUS = 255;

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
  ssh.process.stdin.end();
  const retcode = await ssh.ended;
  const [stdout, stderr] = [out(), withoutNoise(errors())];
  if (ssh.killedFor) throw new UserError(ssh.killedFor);
  if (retcode === SSH_FAILURE_STATUS && !stdout && SSH_FAILED.test(stderr)) throw new UserError(causeIn(stderr, host));
  return { value: mapping({ retcode, stderr, stdout }), retcode };
}
