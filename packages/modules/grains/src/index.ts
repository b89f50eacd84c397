import { sha256 } from '@noble/hashes/sha2';
import { type MinionSettings, SALT_VERSION, SALT_VERSION_INFO, SALTERN_VERSION } from '@saltern/config';
import { type ReadOnlyHost, systemText } from '@saltern/kit';
import { type Mapping, mapping } from '@saltern/values';
import { distributionGrains } from './distribution.ts';
import { gpuGrains, hardwareGrains } from './hardware.ts';
import { networkGrains } from './network.ts';
import { pythonGrains } from './python.ts';
import { systemGrains } from './system.ts';

export { distributionGrains };

/** A lasting number for this id, such as database servers are numbered by. Loading Node's own hashes takes 7 ms. */
export const serverId = (id: string): number => Buffer.from(sha256(Buffer.from(id))).readUInt32BE(28) & 0x7fff_ffff;

/** What the machine says of itself. Every `salt-call` pays for this, so it reads files and rarely starts a program. */
export async function collectCoreGrains(host: ReadOnlyHost, settings: MinionSettings): Promise<Mapping> {
  const { name: kernel, release, version, machine: cpuarch } = host.kernel();
  return mapping({
    id: settings.id,
    server_id: serverId(settings.id),
    master: settings.master.length === 1 ? settings.master[0] : settings.master,
    saltversion: SALT_VERSION,
    saltversioninfo: [...SALT_VERSION_INFO],
    salternversion: SALTERN_VERSION,
    ...pythonGrains(host, settings.python_executable),
    kernel,
    kernelrelease: release,
    kernelversion: version,
    cpuarch,
    ...distributionGrains((path) => systemText(host.files, path), cpuarch, host.process.architecture),
    ...(await hardwareGrains(host)),
    ...(settings.enable_gpu_grains ? gpuGrains(host.files) : { num_gpus: 0, gpus: [] }),
    ...systemGrains(host, cpuarch),
    ...(await networkGrains(host, settings)),
  });
}
