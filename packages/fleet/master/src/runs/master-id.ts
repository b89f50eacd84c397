import { fullHostName, type MasterSettings, storedMinionId } from '@saltern/config';

const found = new WeakMap<MasterSettings, Promise<string>>();

/** The name under which the master's own results appear, as a minion's do under its id. */
export function masterIdOf(settings: MasterSettings): Promise<string> {
  if (settings.id !== undefined) return Promise.resolve(settings.id);
  const id =
    found.get(settings) ??
    Promise.resolve(storedMinionId(settings.config_dir) ?? fullHostName()).then((host) => `${host}_master`);
  found.set(settings, id);
  return id;
}
