import type { Parts, Service } from '../parts.ts';

export const startEngines: Service<Parts<'config' | 'log' | 'ownCommand'>> = async ({ config, log, ownCommand }) => {
  if (config.settings.engines.length === 0) return undefined;
  const { superviseEngines } = await import('@saltern/runtime');
  return superviseEngines(config, log, [...ownCommand('orchestration-process'), 'engine']);
};
