import { colonFields, type FileReader, type ReadOnlyHost, systemFolder, systemHas, systemText } from '@saltern/kit';
import type { LooseRecord } from '@saltern/values';
import { storageGrains } from './storage.ts';
import { virtualGrains } from './virtual.ts';

const FIRMWARE_FILES = {
  biosvendor: 'bios_vendor',
  biosversion: 'bios_version',
  biosreleasedate: 'bios_date',
  boardname: 'board_name',
  manufacturer: 'sys_vendor',
  productname: 'product_name',
  serialnumber: 'product_serial',
  uuid: 'product_uuid',
};

const GPU_VENDORS = new Map([
  ['10de', 'nvidia'],
  ['1002', 'amd'],
  ['8086', 'intel'],
  ['1013', 'cirrus logic'],
  ['15ad', 'vmware'],
  ['102b', 'matrox'],
  ['1a03', 'aspeed'],
]);

/** The variable's value follows four bytes of attributes. */
const SECURE_BOOT = '/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c';

export async function hardwareGrains(host: ReadOnlyHost): Promise<LooseRecord> {
  const { files } = host;
  const cpuinfo = systemText(files, '/proc/cpuinfo') ?? '';
  const cpu = colonFields(cpuinfo.split('\n\n', 1)[0]);
  const flags = (cpu.get('flags') ?? cpu.get('Features'))?.split(' ') ?? [];
  const memory = colonFields(systemText(files, '/proc/meminfo'));
  const mebibytes = (name: string): number => Math.floor(Number.parseInt(memory.get(name) ?? '0', 10) / 1024);
  const firmwareFiles = systemHas(files, '/sys/class/dmi/id') ? Object.entries(FIRMWARE_FILES) : [];
  const firmware = Object.fromEntries(
    firmwareFiles.map(([grain, file]) => [grain, systemText(files, `/sys/class/dmi/id/${file}`)]),
  );
  return {
    num_cpus: cpuinfo.match(/^processor\b/gm)?.length ?? 0,
    cpu_model: cpu.get('model name') ?? cpu.get('cpu') ?? 'Unknown',
    cpu_flags: flags,
    mem_total: mebibytes('MemTotal'),
    swap_total: mebibytes('SwapTotal'),
    efi: systemHas(files, '/sys/firmware/efi'),
    'efi-secure-boot': systemText(files, SECURE_BOOT)?.endsWith('\x01') ?? false,
    ...firmware,
    ...(await virtualGrains(host, `${firmware.manufacturer} ${firmware.productname}`, flags)),
    ...storageGrains(files),
  };
}

function pciModel(names: string, vendor: string, device: string): string {
  const start = names.indexOf(`\n${vendor}  `);
  const ofVendor = start < 0 ? '' : (/^.*(\n[\t#].*)*/.exec(names.slice(start + 1))?.[0] ?? '');
  return new RegExp(`^\\t${device}  (.+)$`, 'm').exec(ofVendor)?.[1] ?? `Device ${device}`;
}

export function gpuGrains(files: FileReader): LooseRecord {
  const field = (slot: string, name: string): string =>
    systemText(files, `/sys/bus/pci/devices/${slot}/${name}`)?.slice(2) ?? '';
  const slots = systemFolder(files, '/sys/bus/pci/devices').filter((slot) => field(slot, 'class').startsWith('03'));
  if (slots.length === 0) return { num_gpus: 0, gpus: [] };
  const names = systemText(files, '/usr/share/misc/pci.ids') ?? systemText(files, '/usr/share/hwdata/pci.ids') ?? '';
  const gpus = slots.map((slot) => ({
    vendor: GPU_VENDORS.get(field(slot, 'vendor')) ?? 'unknown',
    model: pciModel(names, field(slot, 'vendor'), field(slot, 'device')),
  }));
  return { num_gpus: gpus.length, gpus };
}
