import { createDaemonLogger, restoreMinionConfig } from '@saltern/config';
import { nextJid } from '@saltern/jobs';
import { type BeaconDefinition, createContext, ownRegistry } from '@saltern/runtime';
import { isMapping, type Mapping, toValue, UserError } from '@saltern/values';
import { assembleMinion } from '../assemble.ts';
import type { BaseGrains } from '../grains/keeper.ts';
import { onDemandLink, remoteOver } from '../remote/remote.ts';
import { surviveStrayErrors } from '../stray-errors.ts';
import type { SensorEvent } from './sensor.ts';

function openBeacon(given: Mapping, module: string) {
  const config = restoreMinionConfig(given);
  const log = createDaemonLogger(config.settings);
  surviveStrayErrors(log);
  const parts = assembleMinion({ config, log });
  const definition = ownRegistry<BeaconDefinition>(parts, 'beacons').require(module);
  return { config, log, definition, catalog: parts.catalog, isValid: false };
}

let opened: ReturnType<typeof openBeacon> | undefined;

/** One look of a user's beacon, in the process that is that beacon's alone. It sees the minion as a new job would. */
export async function look(
  given: Mapping,
  baseGrains: BaseGrains | null,
  module: string,
  options: Mapping,
): Promise<SensorEvent[]> {
  opened ??= openBeacon(given, module);
  const { config, log, definition, catalog } = opened;
  const link = onDemandLink(config.settings);
  try {
    const parts = assembleMinion({
      config,
      log,
      baseGrains: baseGrains ?? undefined,
      remote: remoteOver({ config, link }),
    });
    // With a catalog of its own, each look would start another Python.
    const context = createContext({ ...parts, catalog }, { jid: nextJid('own'), fun: `beacons.${module}`, args: [] });
    const objection = opened.isValid ? undefined : await definition.validate?.(options, context);
    if (objection !== undefined) throw new UserError(`Its configuration is invalid: ${objection}`);
    opened.isValid = true;
    const events = (await definition.look(options, context)) ?? [];
    if (!Array.isArray(events) || !events.every((event) => isMapping(toValue(event?.data))))
      throw new UserError('It must return a list of events, each with an object as its `data`');
    return events.map(({ tag = '', data }) => ({
      tag: String(tag),
      data: Object.fromEntries(toValue(data) as Mapping),
    }));
  } finally {
    await link.close();
  }
}
