import { type FileReader, type ReadOnlyHost, systemHas, systemText } from '@saltern/kit';
import type { LooseRecord } from '@saltern/values';

/** By the firmware's vendor and product. */
const HYPERVISORS: readonly (readonly [RegExp, string])[] = [
  [/VMware/, 'VMware'],
  [/VirtualBox|innotek/, 'VirtualBox'],
  [/Microsoft.*Virtual Machine/, 'VirtualPC'],
  [/Parallels/, 'Parallels'],
  [/\bXen\b/, 'xen'],
  [/Amazon EC2 (?!.*\.metal)/, 'Nitro'],
  [/Google/, 'gce'],
  [/KVM|QEMU|Bochs|OpenStack|oVirt|RHEV|Hetzner vServer|DigitalOcean|Nutanix AHV|Vultr|Linode|Alibaba Cloud/, 'kvm'],
];

/** Where Salt's word is not systemd's. */
const SALT_NAMES = new Map([
  ['amazon', 'Nitro'],
  ['google', 'gce'],
  ['microsoft', 'VirtualPC'],
  ['parallels', 'Parallels'],
  ['vmware', 'VMware'],
]);

function containerKind(files: FileReader): string | undefined {
  if (systemHas(files, '/.dockerenv')) return 'Docker';
  if (systemHas(files, '/run/.containerenv')) return 'Podman';
  const manager = systemText(files, '/run/systemd/container');
  return manager?.startsWith('lxc') ? 'LXC' : manager;
}

/** Only the processor knows, and systemd can ask it. It fails where it finds none. */
async function detectedHypervisor({ commands }: ReadOnlyHost): Promise<string | undefined> {
  if (!commands.which('systemd-detect-virt')) return undefined;
  const answer = await commands.query(['systemd-detect-virt', '--vm']).catch(() => undefined);
  const name = answer?.status === 0 ? answer.stdout.trim() : 'none';
  return name === 'none' || name === '' ? undefined : (SALT_NAMES.get(name) ?? name);
}

/** `product` is the firmware's vendor and product. A program is started only where no file tells. */
export async function virtualGrains(
  host: ReadOnlyHost,
  product: string,
  cpuFlags: readonly string[],
): Promise<LooseRecord> {
  const container = containerKind(host.files);
  if (container) return { virtual: 'container', virtual_subtype: container };
  const xen = systemText(host.files, '/sys/hypervisor/type');
  // Cloud providers give their bare metal the same firmware names, but only a guest's x86 has this flag.
  const isGuest = cpuFlags.includes('hypervisor');
  if (!isGuest && cpuFlags.includes('fpu')) return { virtual: xen ?? 'physical' };
  const named = HYPERVISORS.find(([sign]) => sign.test(product))?.[1] ?? xen ?? (await detectedHypervisor(host));
  return {
    virtual: named ?? (isGuest ? 'virtual' : 'physical'),
    virtual_subtype: named === 'Nitro' ? 'Amazon EC2' : undefined,
  };
}
