import { arg, type Context, defineFunction } from '@saltern/kit';
import * as z from 'zod';

/** Salt's files whose names differ from those of the modules that they provide on Linux. */
const SALT_FILES = new Map([
  ['cmd', 'cmdmod'],
  ['group', 'groupadd'],
  ['locale', 'localemod'],
  ['shadow', 'linux_shadow'],
  ['sysctl', 'linux_sysctl'],
  ['user', 'useradd'],
]);

async function providerOf(module: string, context: Context): Promise<string> {
  const family = (await context.grains()).get('os_family');
  if (module === 'pkg') {
    const { packagesOf } = await import('../pkg/choose.ts');
    return { apt: 'aptpkg', dnf: 'yumpkg', zypper: 'zypperpkg', other: '' }[(await packagesOf(context)).kind];
  }
  if (module === 'service') {
    // Imported here, since `test.ping` must not pay for it.
    const { servicesOf } = await import('../service/choose.ts');
    // Where systemd is installed but not running, as in a container, only Debian falls back on its init scripts.
    const prefersUnits = family !== 'Debian' || context.host.files.status('/run/systemd/system') !== undefined;
    if (prefersUnits && servicesOf(context).masking) return 'systemd_service';
    return family === 'RedHat' ? 'rh_service' : 'debian_service';
  }
  return SALT_FILES.get(module) ?? ((await context.catalog.module(module))?.functions ? module : '');
}

export const provider = defineFunction({
  doc: "The name of Salt's module that would stand behind a virtual one, such as `aptpkg`. Empty if there is none.",
  args: z.object({ module: arg.text.describe('A module, such as `pkg` or `service`.') }),
  run: ({ module }, context) => providerOf(module, context),
});
