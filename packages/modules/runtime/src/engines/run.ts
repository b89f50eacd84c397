import { nextJid } from '@saltern/jobs';
import type { Mapping } from '@saltern/values';
import type { EngineDefinition } from '../catalog/extensions.ts';
import { createContext } from '../context.ts';
import type { MinionParts } from '../parts.ts';
import { ownRegistry } from '../run-call.ts';
import type { supervise } from './supervisor.ts';

export type { EngineCalls } from './supervisor.ts';

/** In the engine's own process. */
export async function runEngine(parts: MinionParts, module: string, options: Mapping): Promise<void> {
  const context = createContext(parts, { jid: nextJid('own'), fun: `engines.${module}`, args: [] });
  await ownRegistry<EngineDefinition>(parts, 'engines').require(module).start(options, context);
}

/** In a daemon. Gives how to end them all. */
export const superviseEngines = async (...given: Parameters<typeof supervise>): Promise<() => Promise<void>> =>
  (await import('./supervisor.ts')).supervise(...given);
