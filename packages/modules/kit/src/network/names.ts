import type { FileReader, ReadOnlyHost } from '@saltern/host';
import { compareText } from '@saltern/values';
import { systemText, wordsByLine } from '../system/system-files.ts';

/** Each line as its address, its canonical name and its aliases. */
const hostsFile = (files: FileReader): string[][] => wordsByLine(systemText(files, '/etc/hosts')?.replace(/#.*/g, ''));

/** DNS that gives up quickly, where the system's resolver may hold every call up for many seconds. */
const IMPATIENT = { timeoutMs: 1000, tries: 1 };

/** The resolver is asked only when /etc/hosts does not know the machine. */
export async function findFqdn({ files, network }: ReadOnlyHost): Promise<string> {
  const name = network.hostName();
  const entry = hostsFile(files).find((words) => words.includes(name, 1));
  if (name.includes('.') || entry === undefined) return network.fullHostName();
  return entry.find((word) => word.startsWith(`${name}.`)) ?? name;
}

export async function addressesOfName({ files, network }: ReadOnlyHost, name: string): Promise<string[]> {
  const listed = hostsFile(files).flatMap(([address = '', ...names]) => (names.includes(name) ? [address] : []));
  if (listed.length > 0 || !name.includes('.')) return [...new Set(listed)];
  const resolver = await network.resolver(IMPATIENT);
  const answers = await Promise.allSettled([resolver.resolve4(name), resolver.resolve6(name)]);
  return answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
}

/** The full names of those addresses that other machines can reach. */
export async function namesOfAddresses(
  { files, network }: ReadOnlyHost,
  addresses: readonly string[],
): Promise<string[]> {
  const hosts = hostsFile(files);
  const lookUp = async (address: string): Promise<string[]> =>
    hosts.find(([listed]) => listed === address)?.slice(1) ??
    (await network.resolver(IMPATIENT)).reverse(address).catch(() => []);
  const names = await Promise.all(addresses.filter((address) => !/^(127\.|::1$|fe80:)/.test(address)).map(lookUp));
  return [...new Set(names.flat().filter((name) => name.includes('.')))].sort(compareText);
}
