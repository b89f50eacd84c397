import { alone } from './alone.ts';
import type { Joined, JoinOptions } from './joined.ts';

/** The one place that asks whether there may be other masters. Only a store that carries notices can be shared. */
export async function openCluster(options: JoinOptions): Promise<Joined> {
  const { notices } = options.store;
  return notices ? (await import('./join.ts')).joinCluster(options, notices) : alone(options);
}
