import { loadJoining, loadSshHost } from '@saltern/ssh';
import { writeOut } from '../output/streams.ts';

/** What `salt-ssh` and `saltern enroll` start on a host. */
export async function run([kind, first = '', base = '', lasting = '']: string[]): Promise<number> {
  if (kind === 'join') writeOut(`${JSON.stringify(await (await loadJoining()).joinMaster(JSON.parse(first)))}\n`);
  else await (await loadSshHost()).serveCaller(first, { base, lasting });
  return 0;
}
