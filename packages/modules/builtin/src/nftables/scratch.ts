import { complaintOf, type ReadOnlyHost } from '@saltern/kit';
import { UserError } from '@saltern/values';

/**
 * Runs one of our own scripts in a network namespace that ends with it, where a firewall can be loaded and listed to no
 * effect. Only the tool and the kernel know how they will write a rule or an entry back.
 */
export async function inScratchNetwork({ commands }: ReadOnlyHost, script: string, stdin: string): Promise<string> {
  const result = await commands.query(['unshare', '--net', 'sh', '-c', script], { stdin });
  if (result.status !== 0 || result.truncated) throw new UserError(complaintOf({ ...result, stdout: '' }));
  return result.stdout;
}
