import { Child, ChildEndedError } from '@saltern/channel';
import { type Mapping, messageOf, UserError } from '@saltern/values';
import type { OwnCodeCalls } from '../grains/process.ts';
import type { TaskParts } from '../schedule/background-task.ts';
import type { Sensor } from './sensor.ts';

const TIMEOUT_MS = 60_000;
const RESTART_AFTER_MS = 10_000;

/** A beacon of the tree's. It has a process for as long as it is followed, so that it can remember what it has seen. */
export function ownSensor(module: string, options: Mapping, { minion, grainsCommand }: TaskParts): Sensor {
  let child: Child<OwnCodeCalls> | undefined;
  let startedAtMs = -Infinity;
  let isClosed = false;
  return {
    async look(nowMs) {
      const baseGrains = await minion.grains.base().catch(() => null);
      if (isClosed) return [];
      if (!child?.isAlive) {
        if (nowMs - startedAtMs < RESTART_AFTER_MS) return [];
        [child, startedAtMs] = [new Child(grainsCommand), nowMs];
      }
      try {
        return await child.call('look', [minion.config.given, baseGrains, module, options], { ms: TIMEOUT_MS });
      } catch (error) {
        if (isClosed) return [];
        throw new UserError(`${error instanceof ChildEndedError ? 'Its process ' : ''}${messageOf(error)}`);
      }
    },
    close() {
      isClosed = true;
      child?.close(TIMEOUT_MS);
    },
  };
}
