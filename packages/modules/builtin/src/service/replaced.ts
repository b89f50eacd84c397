import { isTruthy, str, UserError } from '@saltern/values';
import type { Replacements } from '../replacements.ts';
import type { ServiceManager } from './manager.ts';

/** Our manager, with each function that the tree replaces called as Salt's states call it. */
export function withReplaced(ours: ServiceManager, { functions, call }: Replacements): ServiceManager {
  const ask = async (name: string, service: string): Promise<boolean> => isTruthy(await call(name, [service]));
  const byFunction: Record<string, Partial<ServiceManager>> = {
    get_all: { isAvailable: async (name) => [await call('get_all')].flat().map(str).includes(name) },
    available: { isAvailable: (name) => ask('available', name) },
    enabled: { bootSetting: async (name) => ((await ask('enabled', name)) ? 'enabled' : 'disabled') },
    // What the init system says of the service no longer counts.
    status: {
      ...{ offline: false, isStarting: undefined, endedWell: undefined, currentRun: undefined, isOutdated: undefined },
      isRunning: (name) => ask('status', name),
    },
  };
  return {
    ...Object.assign(
      {},
      ours,
      ...Object.entries(byFunction).flatMap(([name, part]) => (functions.has(name) ? part : [])),
    ),
    async control(context, action, name, noBlock) {
      const own = action.replace('-', '_');
      if (!functions.has(own)) return ours.control(context, action, name, noBlock);
      return isTruthy(await call(own, [name], noBlock ? { no_block: true } : {}));
    },
    async setEnabled(context, name, enabled) {
      const own = enabled ? 'enable' : 'disable';
      if (!functions.has(own)) await ours.setEnabled(context, name, enabled);
      else if (!(await ask(own, name))) throw new UserError(`The tree's service.${own} returned False`);
    },
  };
}
