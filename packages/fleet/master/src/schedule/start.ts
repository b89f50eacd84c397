import type { Service } from '../parts.ts';
import type { ScheduleParts } from './runner-schedule.ts';

export const startMasterSchedule: Service<ScheduleParts> = async (parts) =>
  parts.settings.schedule.size === 0 ? undefined : (await import('./runner-schedule.ts')).followSchedule(parts);
